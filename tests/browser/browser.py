"""What the tests ask of any browser. Each driver adds how to start it, load a page and press things."""
import abc
import json
from typing import Any

PATIENCE = 120

Point = dict[str, int]


class Browser(abc.ABC):
    @abc.abstractmethod
    def evaluate(self, expression: str) -> Any:
        """The value of EXPRESSION in the page, as JSON would carry it."""

    def texts(self, selector: str) -> list[str]:
        return self.each(selector, "each.textContent")

    def each(self, selector: str, expression: str) -> list[Any]:
        """EXPRESSION for `each` of the matches."""
        return list(self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(each => {expression})"))

    def boxes(self, selector: str) -> list[dict[str, float]]:
        return self.each(selector, "each.getBoundingClientRect().toJSON()")

    def point(self, selector: str, across: float = 0.5) -> Point:
        """Scrolls to the first match, and gives a place on it."""
        self.evaluate(f"document.querySelector({json.dumps(selector)}).scrollIntoView({{block: 'center'}})")
        box = self.boxes(selector)[0]
        return {"x": round(box["x"] + box["width"] * across), "y": round(box["y"] + box["height"] / 2)}

    def settle(self) -> None:
        """Waits until the page has drawn what it was told to."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done())))")
