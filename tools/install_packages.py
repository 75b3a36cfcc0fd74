"""Installs the conda-forge packages that a file lists into a prefix."""

import argparse
import asyncio
import os
from pathlib import Path

from rattler import MatchSpec, Platform, VirtualPackage, install, solve


def read_specs(path: Path) -> list[MatchSpec]:
    lines = (line.partition("#")[0].strip() for line in path.read_text(encoding="utf-8-sig").splitlines())
    return [MatchSpec(line) for line in lines if line]


async def install_specs(specs: list[MatchSpec], prefix: Path, platform: Platform, with_dependencies: bool) -> None:
    platforms = [platform, Platform("noarch")]
    records = await solve(["conda-forge"], specs, platforms=platforms, virtual_packages=VirtualPackage.detect())
    wanted = [record for record in records if with_dependencies or any(spec.matches(record) for spec in specs)]
    await install(wanted, target_prefix=prefix, platform=platform, show_progress=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("--no-dependencies", action="store_true")
    parser.add_argument("--platform", type=Platform, default=Platform.current())
    args = parser.parse_args()
    asyncio.run(
        install_specs(read_specs(args.packages), args.prefix.resolve(), args.platform, not args.no_dependencies)
    )
    # Rattler's threads may still be running, and now and then crash an interpreter that is shutting down.
    os._exit(0)


if __name__ == "__main__":
    main()
