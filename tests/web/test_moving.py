"""A paired phone moves to the advertised address. `localhost` is another origin than 127.0.0.1."""

from urllib.parse import urlsplit

from harness.waiting import wait_for
from playwright.sync_api import expect


def advertise(clv, url):
    port = clv.report("status")["daemon"]["port"]
    clv.kill()
    clv.start(port, "--advertise-url", url)


def offer_on(phone):
    return phone.get_by_role("complementary", name="A better address")


def test_a_phone_moves_with_no_new_scan(clv, pair, new_phone, axe):
    link = pair()
    better = f"https://localhost:{urlsplit(link).port}/"
    advertise(clv, better)
    phone = new_phone(link=link)
    expect(offer_on(phone)).to_contain_text("with no new scan")
    axe(phone)

    offer_on(phone).get_by_role("button", name="Move").click()

    expect(phone).to_have_url(better)
    wait_for(lambda: clv.report("devices")[0]["host"] == "localhost", "the daemon to note the move")
    expect(offer_on(phone)).to_be_hidden()
    assert [device["connected"] for device in clv.report("devices")] == [True]


def test_the_token_stays_when_the_address_leads_to_another_daemon(clv, pair, new_phone, new_machine):
    link, stranger = pair(), new_machine().clv.pair("other")
    advertise(clv, f"https://localhost:{urlsplit(stranger).port}/")
    phone = new_phone(link=link)
    home = link.split("#")[0]

    offer_on(phone).get_by_role("button", name="Move").click()

    expect(offer_on(phone)).to_contain_text("not given your token")
    assert phone.url == home

    offer_on(phone).get_by_role("button", name="Stay here").click()
    with phone.expect_response("**/address"):
        phone.reload()
    expect(offer_on(phone)).to_be_hidden()
