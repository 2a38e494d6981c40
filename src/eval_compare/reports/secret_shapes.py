"""How a secret looks in text. Each pattern marks what to hide with the group `secret`.

Every repeat is bounded or possessive, so the time is linear in the text.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

MASK = "[redacted]"

_LONGEST_WORD = 200
"""This much of a word decides whether it is a secret. If it is one, the rest is hidden too."""
_REST_OF_WORD = re.compile(r"[\w.~+/=%-]*", re.ASCII)


@dataclass(frozen=True)
class Shape:
    hints: tuple[str, ...]
    """They are in lower case. Text that has none of them is not searched, which is most text."""
    pattern: str
    is_secret: Callable[[re.Match[str]], bool] = bool

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.VERBOSE | re.ASCII)

    def hide(self, text: str) -> str:
        pieces = []
        copied = position = 0
        while found := self._compiled.search(text, position):
            start, end = found.span("secret")
            if self.is_secret(found):
                if end - start >= _LONGEST_WORD and (rest := _REST_OF_WORD.match(text, end)):
                    end = rest.end()
                pieces += [text[copied:start], MASK]
                copied = position = end
            else:
                # What was passed over may hold a secret of its own, as in "auth: token=...".
                position = max(start, found.start() + 1)
        pieces.append(text[copied:])
        return "".join(pieces)


def hide_secrets(text: str) -> str:
    lowered = text.lower()
    if not _ANY_HINT.search(lowered):
        return text
    for shape in _SHAPES:
        for hint in shape.hints:
            if hint in lowered:
                text = shape.hide(text)
                break
    return text


def is_secret_field(name: str, value: str) -> bool:
    """Returns whether a value is secret by its name. Without its quotes it could pass for prose."""
    opening = f'{name}: "'
    return hide_secrets(f'{opening}{value[:_LONGEST_WORD]}"') == f'{opening}{MASK}"'


def is_generated(value: str) -> bool:
    """Returns whether part of it is too jumbled to be words, which names and ids mostly are."""
    for run in re.findall(r"[A-Za-z0-9]{12,}", value):
        pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", run)
        if len(run) >= 20 or len(pieces) * 3 > len(run):
            return True
    return re.search(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", value) is not None


def _holds_generated(found: re.Match[str]) -> bool:
    return is_generated(found["secret"])


# PEM, OpenSSH, PGP and SSH2. Headers inside the block hold hyphens, and its end may be cut off.
_PRIVATE_KEY = r"""
    (?P<secret>
        ----[- ]BEGIN [\w +%]{1,40}? PRIVATE [ +%20]{1,3} KEY [\w +%]{0,10}+ -{4,5}+
        (?= [\s\S]{0,400}? [A-Za-z0-9+/]{16} )
        (?: [^-]++ | -(?!---) )*+
        (?: ----[- ]END [\w +%]{1,60}+ -{4,5} )?
    )
"""
_PUTTY_KEY = r"""
    Private-Lines:[ ]\d++ (?:\s|\\++[nr])++
    (?P<secret> (?: [A-Za-z0-9+/=]++ (?:\s|\\++[nr])*+ )++ )
"""

# A word also starts after an escape that ends in a letter or a digit: \n, \u003d, %3D or a colour.
_WORD_START = r"""
    (?: (?<![A-Za-z0-9]) | (?<=\\[nrt]) | (?<=\\u[0-9A-Fa-f]{4})
      | (?<=%[0-9A-Fa-f]{2}) | (?<=%25[0-9A-Fa-f]{2}) | (?<=[\[;]\dm) | (?<=[\[;]\d\dm) )
"""

# A name such as "hf_llama-3-8b-instruct" starts like these keys, so the rest must look generated.
_SHORT_PREFIX = rf"""
    (?=[a-z][a-z0-9]{{1,4}}[-_]) {_WORD_START}
    (?P<secret>
        (?: sk|rk|pk|xai|pplx|gsk|csk|hf|r8|fw|nvapi|npm|lsv2|tvly|pcsk|whsec|pypi )
        [-_] [\w-]{{20,{_LONGEST_WORD}}}+
    )
"""

_DISTINCT_PREFIX = r"""
    (?P<secret>
        gh[pousr]_[A-Za-z0-9][\w.-]{19,}+ | github_pat_\w{20,}+ | glpat-[\w.-]{20,}+
      | xox[abeprs]-[\w-]{10,}+ | xapp-\d-[\w-]{10,}+
      | A[KS]IA[A-Z0-9]{16}(?![A-Z0-9]) | ABSK[A-Za-z0-9+/=]{40,}+
      | AIza[\w-]{30,}+ | ya29\.[\w.-]{20,}+ | GOCSPX-[\w-]{20,}+
      | SG\.[\w-]{22}\.[\w-]{43} | dapi[0-9a-f]{32} | AGE-SECRET-KEY-1[A-Z0-9]{50,}+
      | eyJ[\w-]{8,500}+\.[\w-]{8,}+[\w.-]*+
    )
"""

_WEBHOOK = r"""
    (?: hooks\.slack\.com/(?:services|workflows|triggers) | discord(?:app)?\.com/api/webhooks ) /
    (?P<secret> [\w/-]{20,}+ )
"""

# The user's name may be empty. A password may hold "@" or "/", but digits and a "/" are a port.
_ADDRESS_PASSWORD = r"""
    :(?://|\\/\\/) [^\s/:"\[]{0,100}+ : (?! \d{1,5}[/?\#,\\] )
    (?P<secret> [^\s"@]{1,200}+ (?: @[^\s"@/?\#,]{0,100}+(?=@) ){0,5}+ ) @
"""
_ENCODED_ADDRESS_PASSWORD = r"""
    (?i: %3A%2F%2F [\w.~-]{0,100}+ %3A (?! \d{1,5}%2F ) (?P<secret> [\w.~%-]{1,200}? ) %40 )
"""
_ADDRESS_TOKEN = r"://(?P<secret> [\w.~%-]{16,400}+ ) (?: :(?:\[redacted\])? )? @"
_CURL_PASSWORD = r"""
    curl[ ] [^\n]{0,300}? (?<=[ ]) (?:-u|--user)[ ] ["']? [^\s:]{0,100}+ :
    (?P<secret> [^\s"'$<{][^\s"']*+ )
"""

_QUOTE = r"""(?: \\{0,7}+["'`] | %22 | &quot; )"""

_AUTHORIZATION = r"""
    (?i: bearer | authorization [^A-Za-z0-9]{1,8}+ (?:basic|token|api-?key|key|bot) )
    (?: [ ]{1,4}+ | %20 | \+ )
    (?P<secret> [\w.~+/=%-]{8,200}+ )
"""

# An "&" ends a value only where another parameter follows.
_IN_UNQUOTED_VALUE = r"""(?: [^\s"'`\\&,;<>()\[\]{}] | \\/ | &(?![\w.-]{1,40}[=;]) )"""

# Only the end of a name is matched, so "token" also covers "refreshToken" and "HF_TOKEN".
_NAMED_VALUE = rf"""
    (?=[acpkstACPKST])
    (?i:
        (?P<password> pass(?:word|wd|phrase) | pwd | (?<=_)pass )
      | token | secret | credentials? | authorization | cookie
      | (?:api|access|account|secret|private|subscription) [-_ ]? key
      | (?P<vague> key | auth | sig | signature | session[-_]?id )
    )
    (?: [ ]provided )?
    (?:
        {_QUOTE}? [\]*]{{0,2}}+ [ \t]{{0,20}}+
        (?: => | := | :(?!:) | [=>] | (?i: %(?:25)?3[AD] | \\u003d ) )
      | [ ]is:?(?=[ ])
      | (?P<flag> (?=[ ]) )
    )
    (?: \*\*(?=[ ]) )? (?: [ \t]{{1,20}}+ | %20 )? (?P<quote> {_QUOTE} )?
    (?P<secret>
        (?(quote) (?: (?!(?P=quote)) [^\n] ){{1,200}}+ (?=(?P=quote)) | (?!) )
      | (?P<word> {_IN_UNQUOTED_VALUE}{{1,{_LONGEST_WORD}}}+ )
    )
"""
_PLACEHOLDER = r"(?i)\$[{(]|(?-i:\$[A-Z_]+$)|[<{\[]|%[(s]|[*x.•]+$|your|https?://"
_NOT_WORDS = r"\d|[!@#$%^&+=~].|[A-Za-z]{20}|(?:[A-Z]{1,4}[a-z]{1,2}){3}"


def _is_credential(found: re.Match[str]) -> bool:
    """In "the bearer instruments", the word after the scheme is only a word."""
    return re.search(_NOT_WORDS, found["secret"]) is not None


def _is_secret_value(found: re.Match[str]) -> bool:
    """Prose and code put other things after such names: "Password: required", "token = next(x)"."""
    value = found["secret"]
    before = found.string[max(0, found.start() - 40) : found.start()]
    if found["flag"] is not None and not re.search(r"--[\w-]*$", before):
        return False
    if re.match(_PLACEHOLDER, value):
        return False
    if found["word"] and found.string.startswith(("(", "["), found.end()):
        return False

    in_address = re.search(r"[?&][\w-]*$", before) is not None
    is_literal = in_address or found["quote"] is not None
    if found["password"] and is_literal:
        return len(value) >= 4
    if " " in value:
        return False
    if found["vague"] and not in_address:
        return is_generated(value) and re.fullmatch(r"[\w+/=-]+\.?", value) is not None
    if is_literal and len(value) >= 12:
        return True
    shortest = 6 if found["password"] else 8
    return len(value) >= shortest and re.search(_NOT_WORDS, value) is not None


_SHAPES = (
    Shape(("private",), _PRIVATE_KEY),
    Shape(("private-lines",), _PUTTY_KEY),
    Shape(("-", "_"), _SHORT_PREFIX, _holds_generated),
    Shape(("-", "_", "kia", "sia", "absk", "aiza", "ya29", "sg.", "dapi", "eyj"), _DISTINCT_PREFIX),
    Shape(("hooks",), _WEBHOOK),
    Shape(("@",), _ADDRESS_PASSWORD),
    Shape(("@",), _ADDRESS_TOKEN, _holds_generated),
    Shape(("%40",), _ENCODED_ADDRESS_PASSWORD),
    Shape(("curl",), _CURL_PASSWORD),
    Shape(("bearer", "authorization"), _AUTHORIZATION, _is_credential),
    Shape(
        ("pass", "pwd", "token", "secret", "credential", "auth", "cookie", "key", "sig", "session"),
        _NAMED_VALUE,
        _is_secret_value,
    ),
)
_ANY_HINT = re.compile("|".join(re.escape(hint) for shape in _SHAPES for hint in shape.hints))
"""Most texts are short names with no hint, and one search finds that out quickest."""
