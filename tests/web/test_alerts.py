"""The real service worker in Chromium. Only the browser's link to its push service is replaced."""

import json

import pytest
from app_driver import button
from harness.push import PushService, configure
from harness.waiting import wait_for
from playwright.sync_api import expect

SUBSCRIBE = """
const held = { toJSON: () => (%s), unsubscribe: async () => localStorage.removeItem("subscribed") };
PushManager.prototype.getSubscription = async () => (localStorage.subscribed ? held : null);
PushManager.prototype.subscribe = async (options) => ((localStorage.subscribed = options.applicationServerKey), held);
"""
# Asking Chromium for its notifications while one is on its way to the screen may lose that one.
NOTE_SHOWING = """() => {
    const show = registration.showNotification.bind(registration);
    registration.showNotification = (...given) => (self.showing = show(...given));
}"""
# As an iPhone does: each notification keeps its tag, and stands beside the others that have it.
IGNORE_TAGS = """() => {
    const show = registration.showNotification;
    registration.showNotification = (title, options) => show(title, { ...options, tag: `${Math.random()}` });
    Object.defineProperty(Notification.prototype, "tag", { get() { return this.data.tag; } });
}"""
SHOWN = """async () => (self.showing ? await showing.then(() => registration.getNotifications()) : [])
    .map((it) => [it.title, it.body, ...it.actions.map((action) => action.title)])"""
# A script's own event may not be extended, so the test waits for its effects instead.
TAP = """async ([action, after]) => {
    const [notification] = await registration.getNotifications({ tag: "clv-wait" });
    Date.now = () => notification.data.shownAt + after;
    dispatchEvent(Object.assign(new NotificationEvent("notificationclick", { notification, action }),
        { waitUntil: (work) => work.catch(() => {}) }));
}"""
SET_HIDDEN = """(value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
}"""


class Pocket:
    """A phone that has turned alerts on, and has then been locked."""

    def __init__(self, page, service):
        self.page, self._service = page, service
        self._worker = page.context.service_workers[0]
        self._worker.evaluate(NOTE_SHOWING)
        self._devtools = page.context.new_cdp_session(page)
        self._registrations = []
        self._devtools.on("ServiceWorker.workerRegistrationUpdated", self._note)
        self._devtools.send("ServiceWorker.enable")
        page.evaluate(SET_HIDDEN, True)

    def receive(self, index):
        data = json.dumps(self._service.decrypt(self._service.delivery(index)))
        registration = wait_for(lambda: self.page.evaluate("1") and self._registrations, "the registration")[0]
        origin, number = registration["scopeURL"].rstrip("/"), registration["registrationId"]
        self._devtools.send(
            "ServiceWorker.deliverPushMessage", {"origin": origin, "registrationId": number, "data": data}
        )
        return wait_for(self.shown, "a notification")

    def ignore_tags(self):
        self._worker.evaluate(IGNORE_TAGS)

    def shown(self):
        return self._worker.evaluate(SHOWN)

    def tap(self, action, after_ms=1000):
        self._worker.evaluate(TAP, [action, after_ms])

    def _note(self, event):
        self._registrations += event["registrations"]


@pytest.fixture
def service(machine):
    machine.clv.kill()
    configure(machine.home)
    machine.clv.start()
    return machine.adopt(PushService())


@pytest.fixture
def page(service, new_page, pair):
    page = new_page(permissions=["notifications"], viewport={"width": 360, "height": 740})
    page.add_init_script(SUBSCRIBE % json.dumps(service.subscription()))
    # Loopback is the one place where a browser runs a worker without a trusted certificate.
    page.goto(pair().replace("https:", "http:"))
    return page


@pytest.fixture
def pocket(page, service):
    page.get_by_role("button", name="Turn on alerts here").click()
    service.verify(service.delivery(0), wait_for(lambda: page.evaluate("localStorage.subscribed"), "the key"))
    expect(page.get_by_text("cannot alert you")).to_have_count(0)
    return Pocket(page, service)


def test_the_app_says_that_it_cannot_alert_until_a_target_works(page, clv, service, axe):
    expect(page.get_by_role("main").get_by_text("cannot alert you")).to_be_visible()
    axe(page)
    clv.run("push", "add", f"{service.url}/topic")
    expect(page.get_by_text("cannot alert you")).to_have_count(0)


def test_a_phone_says_that_it_cannot_alert_though_a_laptop_can(pocket, new_phone):
    phone = new_phone("other")
    expect(phone.get_by_role("main")).to_contain_text("This device cannot alert you")
    button(pocket.page, "Settings").click()
    expect(pocket.page.get_by_role("dialog")).to_contain_text("This device can alert you")


def test_a_withdrawn_permission_ends_the_subscription(pocket, clv):
    pocket.page.context.clear_permissions()
    pocket.page.evaluate(SET_HIDDEN, False)
    expect(pocket.page.get_by_role("main").get_by_text("This device cannot alert you")).to_be_visible()
    wait_for(lambda: clv.report("push", "list") == [], "the subscription to go")


def test_a_newer_notification_closes_the_older_where_a_tag_replaces_nothing(pocket, session):
    pocket.ignore_tags()
    first = session.ask_to_run("first")
    pocket.receive(1)
    pocket.page.goto("about:blank")
    first.close()
    session.ask_to_run("second")
    pocket.receive(2)
    wait_for(lambda: [shown[1] for shown in pocket.shown()] == ["Bash: second"], "the newer one alone")


@pytest.mark.parametrize("decision", ["allow", "deny"])
def test_a_button_answers_with_the_page_closed(pocket, session, decision):
    hook = session.ask_to_run("git push")
    assert pocket.receive(1) == [["shop needs you", "Bash: git push", "Allow", "Deny"]]
    pocket.page.goto("about:blank")
    pocket.tap(decision)
    assert hook.behavior() == decision


def test_a_late_button_decides_nothing_and_says_so(pocket, session):
    first = session.ask_to_run("first")
    pocket.receive(1)
    pocket.page.goto("about:blank")
    first.close()
    second = session.ask_to_run("second")
    pocket.tap("allow")
    wait_for(lambda: pocket.shown() == [["Not answered. That prompt is no longer open.", "Bash: first"]], "the news")
    assert second.is_waiting()


def test_a_long_command_has_no_buttons_and_a_tap_opens_its_card(pocket, session):
    hook = session.ask_to_run("echo " + "long " * 30)
    assert len(pocket.receive(1)[0]) == 2
    pocket.tap("allow")
    expect(pocket.page.get_by_role("article")).to_be_focused()
    assert hook.is_waiting()


def test_a_button_of_a_notification_that_has_just_appeared_only_opens_its_card(pocket, session):
    hook = session.ask_to_run("git push")
    pocket.receive(1)
    pocket.tap("allow", after_ms=999)
    expect(pocket.page.get_by_role("article")).to_be_focused()
    assert hook.is_waiting()


def test_an_answer_elsewhere_closes_the_notification_of_a_page_that_still_runs(pocket, session):
    hook = session.ask_to_run("ls")
    pocket.receive(1)
    hook.close()
    wait_for(lambda: pocket.shown() == [], "the notification to close")


def test_turning_alerts_off_leaves_no_subscription_and_no_copy_of_the_token(pocket, clv):
    pocket.page.evaluate(SET_HIDDEN, False)
    pocket.page.get_by_role("button", name="Settings").click()
    pocket.page.get_by_role("button", name="Turn off alerts here").click()
    wait_for(lambda: clv.report("push", "list") == [], "the subscription to go")
    wait_for(lambda: pocket.page.evaluate("caches.keys()") == [], "the copy to go")
