"""The fictional residents of the sample social network."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphedit_core.datasets.person_names import FIRST_NAMES, SURNAME_PREFIXES, SURNAME_SUFFIXES


@dataclass(frozen=True)
class District:
    population_fraction: float
    mean_age: int
    typical_occupation: str
    typical_hobby: str


DISTRICTS = {
    "Harbour": District(0.20, 42, "trades", "sailing"),
    "Old Town": District(0.18, 55, "retail", "choir"),
    "Campus": District(0.17, 27, "education", "climbing"),
    "Hillside": District(0.15, 53, "finance", "golf"),
    "Mill Quarter": District(0.16, 33, "technology", "cycling"),
    "Riverside": District(0.14, 40, "health care", "gardening"),
}
_BASE_INCOMES = {
    "trades": 48_000,
    "retail": 36_000,
    "education": 50_000,
    "finance": 98_000,
    "technology": 88_000,
    "health care": 64_000,
}


def sample_population(person_count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return a row for each person. A household shares its surname and district, and the district biases the rest."""
    districts = list(DISTRICTS.values())
    household_sizes = rng.choice([1, 2, 3, 4], person_count, p=[0.3, 0.45, 0.15, 0.1])
    households = np.repeat(np.arange(person_count), household_sizes)[:person_count]
    district_probabilities = [district.population_fraction for district in districts]
    district_indices = rng.choice(len(districts), person_count, p=district_probabilities)[households]

    def sample_district_trait(typical_values: list[str], typical_probability: float) -> np.ndarray:
        is_typical = rng.random(person_count) < typical_probability
        random_indices = rng.integers(len(districts), size=person_count)
        return np.array(typical_values)[np.where(is_typical, district_indices, random_indices)]

    mean_ages = np.array([district.mean_age for district in districts])[district_indices]
    household_ages = mean_ages + rng.normal(0, 9, person_count)[households]
    ages = (household_ages + rng.normal(0, 4, person_count)).clip(18, 79).astype(np.int64)
    occupations = sample_district_trait([district.typical_occupation for district in districts], 0.5)
    hobbies = sample_district_trait([district.typical_hobby for district in districts], 0.55)
    seniority = 0.7 + 0.012 * (np.minimum(ages, 58) - 18)
    base_incomes = np.array([_BASE_INCOMES[occupation] for occupation in occupations])
    incomes = base_incomes * seniority * rng.lognormal(0, 0.2, person_count)
    ownership_scores = (ages - 40) / 9 + (incomes - 62_000) / 35_000 + rng.logistic(size=person_count)[households]
    names = _sample_names(households, rng)
    volunteer_probabilities = np.where(np.isin(hobbies, ["choir", "gardening"]), 0.65, 0.15)
    return pd.DataFrame(
        {
            "name": names,
            "household": households,
            "district": np.array(list(DISTRICTS))[district_indices],
            "occupation": occupations,
            "hobby": hobbies,
            "age": ages,
            "income": incomes.round(-3).astype(np.int64),
            "homeowner": ownership_scores > 0,
            "volunteer": rng.random(person_count) < volunteer_probabilities,
        }
    )


def _sample_names(households: np.ndarray, rng: np.random.Generator) -> list[str]:
    """Return unique full names, with one surname for each household."""
    surnames = rng.permutation([prefix + suffix for prefix in SURNAME_PREFIXES for suffix in SURNAME_SUFFIXES])
    unused_first_names = {surname: iter(rng.permutation(FIRST_NAMES)) for surname in surnames}
    return [f"{next(unused_first_names[surname])} {surname}" for surname in surnames[households % len(surnames)]]
