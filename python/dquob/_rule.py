from dquob import _native, _values


class Rule:
    """A deployed rule, which outlives this handle. Each change falls between two events."""

    def __init__(self, native: _native.Rule) -> None:
        self._native = native

    @property
    def name(self) -> str:
        return self._native.name()

    def explain(self) -> str:
        """Its plan, for people."""
        return self._native.explain()

    def replace(self, text: str, *, parameters: _values.Parameters | None = None) -> None:
        """Takes one CREATE statement or a bare SELECT. If it is refused, the old rule runs on."""
        self._native.replace(text, _values.parameters(parameters))

    def enable(self) -> None:
        """Lets a disabled rule give results again."""
        self._native.enable()

    def disable(self) -> None:
        """Stops its results. It stays deployed, and its channel stays open."""
        self._native.disable()

    def remove(self) -> None:
        """Ends the rule's channel with an error. Refused while another deployed rule reads it."""
        self._native.remove()

    def __repr__(self) -> str:
        return f"<Rule {self.name!r}>"
