"""Whether a failure's text is a provider's or the network's, where a format does not mark that.

The rule: the text's headline holds a sign of an outage, and is not the wording of a check. In doubt
it is a failure, because an outage is left unscored and could hide a real break.
"""

import re

_HEADLINE_LENGTH = 500

# Whole names, so that an application's ConnectorConfigError or TimeoutPolicyError is none of them.
_EXCEPTION = r"""
    (?:API|Http|Socket|Read|Write|Connect|Connection|Pool|Request|Server|Model|Gateway|Headers)?
        Time(?:out|dOut)(?:Error|Exception)
    | (?:Read|Write|Connect|Pool)Timeout | DeadlineExceeded
    | (?:API|Endpoint|New|Client|Service)?Connect(?:ion)?(?:Refused|Reset|Aborted|Closed)?
        (?:Error|Exception)
    | ClientConnector(?:DNS)?Error | ServerDisconnectedError | RemoteDisconnected
    | RemoteProtocolError | ChunkedEncodingError | NameResolutionError | UnknownHostException
    | (?:httpx|httpcore)\.(?:Read|Write)Error | ProxyError | SSLError | gaierror
    | (?:RateLimit(?:Exceeded)?|TooManyRequests|Throttling|ResourceExhausted|Overloaded
        |ServiceUnavailable|InternalServer|BadGateway|NoCredentials)(?:Error|Exception)?
    | E(?:CONNRESET|CONNREFUSED|CONNABORTED|TIMEDOUT|NOTFOUND|AI_AGAIN|HOSTUNREACH|NETUNREACH)
    | RESOURCE_EXHAUSTED | DEADLINE_EXCEEDED
"""
_STATUS = r"(?:40[1238]|429|5[0-2]\d)"
_PHRASE = rf"""
    (?:http(?:/[\d.]+)?|status|(?:api|http|server)\ error|error\ code
        |(?:api|backend|provider|server|upstream|endpoint)\ (?:returned|responded\ with))
        (?:[\ _]?code)? [\ :='"(]{{0,4}} {_STATUS}
    | {_STATUS} [\ :-]{{1,3}} (?:status\ code|(?:client|server)\ error|unauthorized|forbidden
        |unavailable|internal|overloaded|rate\ limit|resource\ (?:has\ been\ )?exhausted)
    | rate[\ _-]?limit(?:ed|[\ _](?:error|reached|exceeded|hit)) | too\ many\ requests
    | quota\ exceeded | exceeded\ your\ current\ quota | insufficient[\ _](?:quota|credits)
    | credit\ balance\ is\ too\ low
    | internal\ server\ error | bad\ gateway | gateway\ time-?out | overloaded_error
    | service\ (?:is\ )?(?:temporarily\ )?unavailable | server\ had\ an\ error
    | (?:model|server|engine)\ is\ (?:currently\ )?overloaded
    | (?:request|read|connection|operation|call|test|hook)\ timed\ out | timed\ out\ (?:after|in)
    | (?:request|read|connect|connection|api|provider|upstream)\ timeout
    | timeout\ (?:after|of)\ \d+\w* | exceeded\ timeout | deadline\ exceeded
    | connection\ (?:error|refused|reset|aborted) | network\ (?:error|is\ unreachable)
    | socket\ hang\ up | fetch\ failed | name\ or\ service\ not\ known
    | (?:invalid|incorrect|missing|expired)[\ _](?:x-)?api[\ _-]?key | authentication_error
    | api[\ _]?key\ (?:is\ )?(?:not\ valid|not\ set|missing|invalid|expired)
    | api_key\ client\ option\ must\ be\ set | could\ not\ resolve\ authentication\ method
"""
# These words are common in other texts, so they count only as all that an error says.
_WHOLE_MESSAGE = rf"""
    (?:^|(?:error|exception|failed):\ )
    (?:{_STATUS}|time-?out|timed\ out|overloaded|rate[\ _]limit|unauthorized)
    (?:\.?$|\ \{{|\ \(?>)
"""
# JavaScript clients write the status and then the provider's own sentence.
_STATUS_FIRST = rf"^(?:\w*Error:\ )?{_STATUS}\ [A-Z][a-z]"
_SIGN = rf"(?x) \b(?:{_EXCEPTION})\b | {_STATUS_FIRST} | (?i:\b(?:{_PHRASE})\b | {_WHOLE_MESSAGE})"

_CHECK = r"(?i)assert|\bexpect|\bdid not raise| [!=]= "
_CHECK_BEFORE_THE_SIGN = (
    r"(?i)\b(?:should|must|wrong|mismatch|answer|output|reply"
    r"|says?|said|mention\w*|contain\w*|explain\w*)\b"
)


def is_outage(text: str) -> bool:
    """An outage is a rate limit, a server's error, a timeout, a lost connection or a bad key."""
    headline = _headline(text)
    if re.search(_CHECK, headline):
        return False
    sign = re.search(_SIGN, headline)
    if sign is None:
        return False
    return re.search(_CHECK_BEFORE_THE_SIGN, headline[: sign.start()]) is None


def _headline(text: str) -> str:
    """The line that says what went wrong. The others quote source code, which may say anything."""
    lines = text.strip().splitlines() or [""]
    if lines[0].startswith("Traceback (most recent call last)"):
        return _raised_last(lines)[:_HEADLINE_LENGTH]
    return lines[0][:_HEADLINE_LENGTH]


def _raised_last(traceback: list[str]) -> str:
    """In Python's traceback, the exception follows the last indented frame."""
    raised = ""
    in_frames = False
    for line in traceback:
        if line.startswith("  File "):
            in_frames = True
        elif in_frames and not line.startswith(" "):
            raised = line
            in_frames = False
    return raised
