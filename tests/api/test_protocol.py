import asyncio
from unittest import mock

from app.api.protocol import HELD_BYTES, HeldWrites


def calls_after(action, *, closing=False):
    """What the real transport is asked to do at once, and by the loop's next turn."""
    real = mock.Mock(is_closing=lambda: closing)

    async def act():
        action(HeldWrites(real))
        at_once = list(real.mock_calls)
        await asyncio.sleep(0)
        return at_once, real.mock_calls

    return asyncio.run(act())


def reply(transport):
    transport.write(b"head")
    transport.write(b"body")


def test_a_head_and_a_body_leave_in_one_piece():
    assert calls_after(reply) == ([], [mock.call.write(b"headbody")])


def test_closing_loses_nothing():
    sent = [mock.call.write(b"headbody"), mock.call.close()]

    assert calls_after(lambda transport: (reply(transport), transport.close())) == (sent, sent)


def test_a_long_reply_is_not_held():
    sent = [mock.call.write(b"headbody" + bytes(HELD_BYTES))]

    assert calls_after(lambda transport: (reply(transport), transport.write(bytes(HELD_BYTES)))) == (sent, sent)


def test_nothing_is_written_to_a_client_that_has_gone():
    assert calls_after(reply, closing=True) == ([], [])
