"""The tables of docs/leaderboard.md: `leaderboard.py FOLDER [STUDY...]`.

The studies are cut down to fit two cores. They keep their runs together in FOLDER, so the base data
that several share is mined once, and a second start continues. Each gets its report in FOLDER/NAME.
"""

import argparse
from pathlib import Path

import trilode

from harness import public_data

TIME_LIMIT = 60
STUDIES = {
    "soares": (Path(__file__).parent / "soares.toml", {}),
    "patterns": ("patterns", {}),
    "overlap": ("overlap", {}),
    "quality": ("quality", {}),
    "rich": ("rich", {"seeds": 1}),
    "scalability": ("scalability", {"seeds": 1, "data": ["base-real", "scale-real-1"]}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("studies", nargs="*", help=", ".join(STUDIES))
    arguments = parser.parse_args()
    names = arguments.studies or list(STUDIES)
    if "soares" in names:
        public_data()
    for name in names:
        study, changes = STUDIES[name]
        results = trilode.benchmark(
            study, arguments.folder, force=True, time_limit=TIME_LIMIT, **changes
        )
        results.write(arguments.folder / name, force=True)
        print(f"\n### {name.capitalize()}\n\n{results.to_markdown()}", end="", flush=True)


if __name__ == "__main__":
    main()
