"""The actions of browser-use, by the events that its agent sends. No model takes part."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from browser_use import BrowserSession
from browser_use.browser import events
from drive import Run, check, drive

Use = Callable[[BrowserSession, Run], Awaitable[None]]


async def act(session: BrowserSession, event: object) -> None:
    await session.event_bus.dispatch(event).event_result(raise_if_any=True, raise_if_none=False)


async def evaluate(session: BrowserSession, expression: str) -> object:
    page = await session.get_or_create_cdp_session()
    parameters = {"expression": expression, "returnByValue": True}
    return (await page.cdp_client.send.Runtime.evaluate(parameters, session_id=page.session_id))["result"].get("value")


async def find(session: BrowserSession, name: str) -> Any:
    state = await session.get_browser_state_summary(include_screenshot=False)
    found = [node for node in state.dom_state.selector_map.values() if node.attributes.get("id") == name]
    check(f"how often the snapshot has #{name}", len(found), 1)
    return found[0]


async def title(session: BrowserSession, _: Run) -> None:
    check("the title", await evaluate(session, "/*assert*/ document.title"), "Form")


async def snapshot(session: BrowserSession, _: Run) -> None:
    await find(session, "next")


async def click(session: BrowserSession, _: Run) -> None:
    await act(session, events.ClickElementEvent(node=await find(session, "button")))
    check("the count", await evaluate(session, "/*assert*/ window.clicks"), 1)


async def fill(session: BrowserSession, _: Run) -> None:
    await act(session, events.TypeTextEvent(node=await find(session, "name"), text="Ada"))
    check("the field", await evaluate(session, "document.getElementById('name').value"), "Ada")


async def screenshot(session: BrowserSession, _: Run) -> None:
    check("the signature", (await session.take_screenshot())[1:4], b"PNG")


async def history(session: BrowserSession, run: Run) -> None:
    await act(session, events.NavigateToUrlEvent(url=f"{run.origin}/second.html"))
    await act(session, events.GoBackEvent())
    await title(session, run)


async def perform(step: str, path: str, use: Use, run: Run) -> None:
    await run.step("connect")
    session = BrowserSession(cdp_url=run.socket, downloads_path=run.tmp)
    await session.start()
    await run.step("goto")
    await act(session, events.NavigateToUrlEvent(url=run.origin + path))
    await run.step(step)
    await use(session, run)


drive(
    {
        "page": partial(perform, "evaluate", "/form.html", title),
        "click": partial(perform, "use", "/", click),
        "fill": partial(perform, "use", "/form.html", fill),
        "history": partial(perform, "use", "/form.html", history),
        "screenshot": partial(perform, "use", "/", screenshot),
        "snapshot": partial(perform, "use", "/form.html", snapshot),
    }
)
