"""A failure's text decides whether its case regressed or has no result."""

from xml.sax.saxutils import escape

import pytest

from tests.command import compare

OUTAGES = [
    "openai.RateLimitError: slow down",
    "openai.AuthenticationError: Error code: 401 - {'error': {'message': 'No'}}",
    "anthropic.APIConnectionError: Connection error.",
    "httpx.ReadTimeout",
    "httpx.HTTPStatusError: Server error '503 Service Unavailable' for url 'https://example.com'",
    "requests.exceptions.HTTPError: 502 Server Error: Proxy for url: https://example.com",
    "ClientError: An error occurred (ThrottlingException) when calling the Converse operation",
    "ModelHTTPError: status_code: 529, model_name: claude",
    "RetryError[<Future at 0x7f state=finished raised RateLimitError>]",
    "TimeoutError: judge did not answer",
    "RuntimeError: model backend returned 500",
    "Failed: Timeout (>30.0s) from pytest-timeout.",
    "Error: 429 Rate limit reached for gpt-4o\n    at expect (/srv/app/a.test.js:3:92)",
    "Error: 401 Incorrect API key provided: sk-***",
    'Error: 529 {"type":"error"}',
    "Error: 503 Please try again later.",
    "AxiosError: Request failed with status code 503",
    "Error: read ECONNRESET",
    "TypeError: fetch failed",
    "Test timed out in 5000ms.",
    'Error: thrown: "Exceeded timeout of 5000 ms for a test.',
    "java.net.SocketTimeoutException: Read timed out",
    "HTTP 500",
    "timeout",
    'Traceback (most recent call last):\n  File "a.py", line 1\n    assert ask()\nTimeoutError',
]
FAILURES = [
    "expected 200, got 500",
    "HTTP 500, expected 200",
    "assert 429 == 200",
    "AssertionError: Timeout was not mentioned",
    "AssertionError: openai.RateLimitError",
    "Error: expect(received).toBe(expected)\n\nReceived: 'Service Unavailable'",
    "Failed: DID NOT RAISE <class 'TimeoutError'>",
    "app.ConnectorConfigError: bad tool name",
    "app.TimeoutPolicyError: no policy",
    "app.AuthenticationError: the agent skipped the identity check",
    "openai.BadRequestError: Error code: 400 - context_length_exceeded",
    "requests.exceptions.HTTPError: 404 Client Error: Not Found",
    "Error: 500 words is over the limit",
    "The answer does not explain the internal server error",
    "Wrong refund: 503",
    "KeyError: 'timeout'",
    'Traceback (most recent call last):\n  File "a.py", line 1\n    except TimeoutError\nKeyError',
]


def status_after(text):
    before = '<testsuite><testcase name="a"/><testcase name="b"></testcase></testsuite>'
    after = before.replace("</testcase>", f"<failure>{escape(text)}</failure></testcase>")
    return compare(before, after).counts


@pytest.mark.parametrize("text", OUTAGES)
def test_an_outage_is_unscored(text):
    assert status_after(text) == {"unchanged": 1, "unscored": 1}


@pytest.mark.parametrize("text", FAILURES)
def test_any_other_failure_is_a_regression(text):
    assert status_after(text) == {"unchanged": 1, "regressed": 1}
