"""What is done to a result's labels after decoding, and how its objects are counted."""

from dataclasses import dataclass, replace

from .errors import InputError
from .settings import MAX_CLASSES, require_whole


@dataclass(frozen=True)
class Steps:
    """They change labels and never refit, so they can be repeated on any result, in this order.

    Attributes:
        merged: Pairs of classes: the pixels of the first join the second.
        of_class: The class that holds the objects; None guesses it.
        guessed: Whether `of_class` is an earlier guess, which a series of images holds on to.
        fill_holes: Whether what that class encloses joins it.
        split: Whether touching objects are told apart.
        smallest: Objects of fewer pixels join the class around them. With 0, they all stay in
            their class, but specks are not counted; with 1, they are.
        clear_border: Whether objects that the image's edge, or its mask, cuts are left out.
    """

    merged: tuple[tuple[int, int], ...] = ()
    of_class: int | None = None
    fill_holes: bool = False
    split: bool = True
    smallest: int = 0
    clear_border: bool = False
    guessed: bool = False

    def __post_init__(self) -> None:
        def checked(name: str, label: object) -> int:
            return require_whole(name, label, 0, MAX_CLASSES - 1)

        try:
            pairs = tuple(
                (checked("merged", one), checked("merged", to)) for one, to in self.merged
            )
        except (TypeError, ValueError) as error:
            raise InputError(f"merged must be pairs of classes, got {self.merged!r}") from error
        object.__setattr__(self, "merged", pairs)
        object.__setattr__(self, "smallest", require_whole("smallest", self.smallest, 0))
        if self.of_class is not None:
            object.__setattr__(self, "of_class", checked("of_class", self.of_class))

    @property
    def cleans(self) -> bool:
        """Whether any step depends on which class holds the objects."""
        return self.fill_holes or self.smallest > 1 or self.clear_border

    def within(self, classes: int) -> "Steps":
        """Without what concerns classes that a result of so many lacks."""
        merged = tuple(pair for pair in self.merged if max(pair) < classes)
        kept = self.of_class is not None and self.of_class < classes
        return replace(self, merged=merged, of_class=self.of_class if kept else None)

    def require(self, classes: int) -> None:
        """Refuse steps that name a class which a result of so many lacks."""
        if (named := max([self.of_class or 0, *map(max, self.merged)])) >= classes:
            raise InputError(f"the steps must name classes 0 to {classes - 1}, got {named}")

    def after_merging(self, label: int) -> int:
        """The class that another's pixels end in."""
        for one, to in self.merged:
            label = to if label == one else label
        return label

    def holding(self, guess: int | None) -> "Steps":
        """With this class for the objects, unless they have one."""
        known = self.of_class is not None or guess is None
        return self if known else replace(self, of_class=guess, guessed=True)

    def describe(self) -> list[str]:
        """What they change, in plain words."""
        found = [f"class {one} merged into {to}" for one, to in self.merged]
        if self.cleans and self.of_class is not None:
            steps = {
                "holes filled": self.fill_holes,
                f"objects under {self.smallest} pixels removed": self.smallest > 1,
                "objects on the border left out": self.clear_border,
            }
            done = ", ".join(words for words, wanted in steps.items() if wanted)
            found.append(f"{done} (class {self.of_class}{', a guess' if self.guessed else ''})")
        return found
