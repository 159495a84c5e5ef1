"""The checks that the other tests lean on do catch faults."""

import pytest
from harness.waiting import wait_for


def test_a_policy_violation_is_caught(phone, console):
    assert phone.url.startswith("https:")
    phone.evaluate("document.head.append(Object.assign(document.createElement('style'), { textContent: 'p {}' }))")
    wait_for(lambda: phone.title() and "CSP violation" in str(console.unexpected()), "the violation")
    console.allow("style-src|favicon.ico")


def test_axe_finds_a_button_with_no_name(new_page, axe):
    page = new_page()
    page.set_content("<button></button>")
    with pytest.raises(AssertionError, match="button-name"):
        axe(page)


def test_a_stand_in_speaks_and_asks_through_the_real_hook(client, session):
    session.say("Hello")
    client.expect("claude: Hello")
    hook = session.ask_to_run("ls")
    client.decide("allow")
    assert hook.behavior() == "allow"
