import lt from 'semver/functions/lt.js';
import type { Source } from '../../core/generated/config.ts';
import type { CatalogLock } from '../../core/generated/index.ts';
import { summarize, unique } from '../../core/lists.ts';
import { InputError, suggest, type Place, type Problem } from '../../core/problems.ts';
import { isInRange, isRange } from '../../core/ranges.ts';
import { releasesOf, type Catalog, type Package, type Release } from './catalog.ts';
import { withProviders } from './requirements.ts';

export type Wanted = Pick<Source, 'package' | 'channel' | 'version'>;
export type Picked = { readonly release: Release; readonly lock: CatalogLock };

const isPrerelease = ({ version }: Release): boolean => /^[^+]*-/.test(version);

/** Many catalogs put a build date where semver has the prerelease, so those count where a range has nothing else. */
export function newestIn(releases: readonly Release[], range: string | undefined): Release | undefined {
  if (range === undefined) return releases[0];
  const fitting = releases.filter(({ version }) => isInRange(version, range));
  // To semver, two builds of one version are equal.
  const exact = fitting.find(({ version }) => version === range && version.includes('+'));
  return exact ?? fitting.find((release) => !isPrerelease(release)) ?? fitting[0];
}

/** The versions that the catalog lets update to this one, as a range. */
function updatesFrom({ replaces, skips, skipRange }: Release, found: Package): string {
  // A catalog may have dropped a bundle that an edge still names.
  const versionOf = (name: string): string | undefined =>
    releasesOf(found).find((release) => release.name === name)?.version ?? /\.v?(\d+\.\d+\.\d+.*)$/.exec(name)?.[1];
  const versions = [replaces ?? '', ...skips].flatMap((name) => versionOf(name) ?? []);
  return unique([...versions, skipRange ?? ''].filter(isRange)).join(' || ');
}

function noVersion({ package: name, version }: Wanted, channel: string, { channels }: Package): Problem {
  const others = [...channels].flatMap(([other, releases]) => (newestIn(releases, version) ? other : []));
  const versions = channels.get(channel)?.map((release) => release.version) ?? [];
  return {
    message: `the channel ${channel} of ${name} has no version${version === undefined ? '' : ` in "${version}"`}`,
    remedy:
      others.length > 0
        ? `Set "channel" to one that has: ${summarize(others, 8)}.`
        : `Choose another. It has: ${summarize(versions, 8) || 'none'}.`,
  };
}

/** The newest release that fits, as OLM v1 would choose it. */
export function pick(catalog: Catalog, wanted: Wanted, placeOf: (key: keyof Wanted) => Place): Picked {
  const { package: name = '', version } = wanted;
  const found = catalog.get(name);
  if (!found) {
    const near = suggest(name, [...catalog.keys()]);
    const remedy = near.startsWith('Did') ? near : `It has ${summarize([...catalog.keys()], 20)}.`;
    throw new InputError({ ...placeOf('package'), message: `the catalog has no package "${name}"`, remedy });
  }
  const channel = wanted.channel ?? found.defaultChannel ?? '';
  const releases = found.channels.get(channel);
  if (!releases) {
    const remedy = suggest(channel, [...found.channels.keys()]);
    throw new InputError({ ...placeOf('channel'), message: `${name} has no channel "${channel}"`, remedy });
  }
  const release = newestIn(releases, version);
  if (!release) throw new InputError({ ...placeOf('version'), ...noVersion(wanted, channel, found) });
  const lock = {
    image: release.image,
    version: release.version,
    updatesFrom: updatesFrom(release, found),
    earlier: releases.flatMap((other) => (lt(other.version, release.version) ? other.version : [])).toReversed(),
    requires: withProviders(release, catalog),
  };
  return { release, lock };
}
