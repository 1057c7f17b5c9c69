"""How one kind of part is taught and judged. What is left out, `teach` finds for itself."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from inspection.domain.errors import SettingsError

Method = Literal["symmetry"]


class Section(BaseModel):
    """Typed settings that refuse unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Recipe(Section):
    """The keys are described in docs/recipe.md."""

    version: Literal[1] = 1
    method: Literal["auto"] | Method = "auto"
    false_reject_rate: float = Field(0.01, ge=1e-5, le=0.3)
    elements: int | None = Field(None, ge=1, le=250)
    bore_ratio: float | None = Field(None, ge=0, le=0.95)
    max_clipped: float | None = Field(None, ge=0, le=0.2)
    smallest_defect_px: float | None = Field(None, ge=3)
    seed: int = Field(0, ge=0)

    def changed(self, **values: object) -> Recipe:
        """A copy with other values, checked like those of a file."""
        try:
            return Recipe.model_validate({**dict(self), **values})
        except ValidationError as error:
            fault = error.errors()[0]
            raise SettingsError(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error
