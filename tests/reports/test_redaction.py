"""What counts as a secret. `test_secrets.py` checks that every output is redacted."""

import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eval_compare.reports.redact import Redactor

CORE = "Zx81Qw72Er63Ty54Ui45Op36"
LINES = f"{CORE}{CORE}\n{CORE}+/{CORE}\n{CORE}=="


def key_block(kind, headers=""):
    return f"-----BEGIN {kind}-----\n{headers}{LINES}\n-----END {kind}-----"


ENCRYPTED = key_block(
    "RSA PRIVATE KEY", "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B2C3D4E5F6071\n\n"
)
SECRETS = [
    key_block("PRIVATE KEY"),
    key_block("OPENSSH PRIVATE KEY"),
    ENCRYPTED,
    ENCRYPTED.partition("-----END")[0],
    key_block("PGP PRIVATE KEY BLOCK", "Version: GnuPG v2\nComment: deploy-key\n\n"),
    f"---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----\n{LINES}",
    f"Private-Lines: 3\n{LINES}\n",
    f"sk-proj-{CORE}",
    f"sk-ant-api03-{CORE * 12}",
    f"hf_{CORE}",
    f"ghp_{CORE}",
    f"AIza{CORE}{CORE}",
    f"eyJ{CORE}.eyJ{CORE * 200}.{CORE}",
    f"next=%2Fv1%3Fk%3Dsk-{CORE}",
    f"k%253Dsk-{CORE}",
    f"k\\u003dsk-{CORE}",
    f"key:\\nsk-{CORE}",
    f"\x1b[31msk-{CORE}",
    f"https://hooks.slack.com/services/T01/B02/{CORE}",
    f"https://user:{CORE}@db.example.com",
    f"redis://:{CORE}@cache:6379/0",
    f"postgres://me@example.com:p@{CORE}@db/shop",
    f"amqp://guest:a/{CORE}@queue",
    f"https://{CORE}@example.com/repo.git",
    quote(f"redis://:{CORE}@cache", safe=""),
    f"curl -s -u admin:{CORE} https://example.com",
    f"Authorization: Bearer {CORE * 20}",
    f"Authorization: Basic {CORE}",
    f"'Authorization': 'Token {CORE}'",
    f"Cookie: sid={CORE}",
    f"aws_secret_access_key = {CORE}",
    f"Incorrect API key provided: {CORE}.",
    f'{{"token": "{CORE}"}}',
    f'{{"token": "{CORE * 20}"}}',
    f"{{'refreshToken': '{CORE}'}}",
    f'{{"password": "two words {CORE}"}}',
    f'headers["x-api-key"] = "{CORE}"',
    f"https://example.com/v1?token={CORE}&page=2",
    f"https://example.com/v1?a=1&sig={CORE}",
    f"callback%3Ftoken%3D{CORE}",
    f"auth: token={CORE}",
    f"MISTRAL_KEY={CORE}",
    f"DB_PASS=a&b!{CORE}",
    f"Server=db;Pwd={CORE};",
    f"AccountKey={CORE}==;",
    f"<password>{CORE}</password>",
    f"login --token {CORE}",
    f"**Password:** `{CORE}`",
    f"The password is {CORE}",
]

redact = Redactor({})


@pytest.mark.parametrize("secret", SECRETS, ids=lambda secret: ascii(secret[:40]))
@pytest.mark.parametrize("spell", [str, json.dumps, lambda text: json.dumps(json.dumps(text))])
def test_a_secret_is_hidden_also_inside_json(secret, spell):
    text = secret if "\x1b" in secret or "\\" in secret else spell(secret)
    shown = redact(f"Before {text}")
    assert shown.startswith("Before ")
    assert "[redacted]" in shown
    assert CORE[:4] not in shown
    assert CORE[-4:] not in shown


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"Use {ENCRYPTED} to sign.", "Use [redacted] to sign."),
        ("redis://:hunter2@cache:6379/0", "redis://:[redacted]@cache:6379/0"),
        ("/v1?token=onlylettershere&page=2", "/v1?token=[redacted]&page=2"),
        ('{"token": "onlylettershere", "n": 1}', '{"token": "[redacted]", "n": 1}'),
        ('{"password": "correct horse"}', '{"password": "[redacted]"}'),
        ("password=hunter2 user=ann", "password=[redacted] user=ann"),
        ("api_key: 123e4567-e89b-12d3-a456-426614174000", "api_key: [redacted]"),
    ],
)
def test_only_the_secret_is_hidden(text, shown):
    assert redact(text) == shown
    assert redact(shown) == shown


@pytest.mark.parametrize(
    "text",
    [
        "sk-learn-pipeline-explains-its-steps",
        "hf_meta-llama-3-8b-Instruct-v2",
        "npm-install-fails-on-node-18",
        "task-0123456789abcdef0123456789",
        "reset-password-token-expired-2",
        "tests/test_auth.py::test_token::test_refresh_2",
        '{"max_tokens": 1024, "total_tokens": 123456789}',
        '{"token": "Hello", "logprob": -0.25}',
        '{"eos_token": "<|endoftext|>"}',
        '{"key": "shipping_address_2"}',
        "Password: required. Your password is incorrect.",
        "The secret: patience. The key is consistency.",
        "Bearer instruments are payable to the bearer immediately.",
        "token = tokenizer2.encode(text)",
        'api_key = os.environ["OPENAI_API_KEY"]',
        'client = Client(api_key="YOUR_API_KEY", password="${DB_PASSWORD}")',
        "self.access_token = access_token",
        "https://example.com:8443/users/@ann",
        "ssh://git@example.com:22/shop.git",
        "A key file starts with -----BEGIN PRIVATE KEY----- on a line of its own.",
        key_block("PUBLIC KEY"),
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize("spell", [str, json.dumps, lambda text: quote(text, safe="")])
def test_a_secret_of_the_environment_is_hidden_whatever_its_shape(spell):
    secret = 'plain "wörds" here'
    shown = Redactor({"MODEL_API_KEY": secret, "MODEL": "gpt-large"})(f"gpt-large {spell(secret)}")
    assert shown.replace('"', "") == "gpt-large [redacted]"


def test_the_key_in_a_secret_of_several_words_is_hidden_by_itself():
    assert Redactor({"AUTH": f"Custom {CORE}"})(f"Custom key {CORE}") == "Custom key [redacted]"


@given(st.lists(st.sampled_from(SECRETS), min_size=1, max_size=60), st.integers(1, 3000))
def test_shortening_shows_the_start_of_the_redacted_text(secrets, length):
    text = " and\n".join(secrets)
    assert redact.start_of(text, length).removesuffix("…") == redact(text)[:length]


def test_shortening_leaves_no_half_of_a_long_secret():
    secret = "words " * 1000 + "end"
    assert Redactor({"A_SECRET": secret}).start_of(f"It is {secret}", 99) == "It is [redacted]"
