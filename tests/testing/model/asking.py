"""Short ways to put a request to the model."""

from trio_bridge.testing.model import KnowledgeBase, PluginModel


class Plugin(PluginModel):
    """The model over the sample notes, on a clock that the test sets."""

    def __init__(self, version="head", **options):
        self.seconds = 0.0
        self.notes = KnowledgeBase.sample()
        super().__init__(self.notes, version, now=lambda: self.seconds, **options)

    def ask(self, action, **payload):
        answer = self.answer({"action": action, "payload": payload})
        assert "result" in answer, answer
        return answer["result"]

    def refusal(self, action, **payload):
        return self.answer({"action": action, "payload": payload})["error"]

    def start(self, action, **payload):
        return self.steps({"action": action, "payload": payload})

    def found(self, query, **options):
        return ids(self.ask("search", query=query, **options)["results"])


def ids(items):
    return [item["remId"] for item in items]
