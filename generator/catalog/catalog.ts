import compareBuild from 'semver/functions/compare-build.js';
import validVersion from 'semver/functions/valid.js';
import { compareText } from '../../core/json/json.ts';
import { groupBy } from '../../core/lists.ts';
import type { CatalogBundle, CatalogEntry, Edge } from './entries.ts';

/** A bundle, as one channel has it. */
export type Release = CatalogBundle & Edge;

export type Package = {
  readonly defaultChannel: string | undefined;
  /** The default one first, and each with its newest release first. */
  readonly channels: ReadonlyMap<string, readonly Release[]>;
};

/** The packages by name, in alphabetical order. */
export type Catalog = ReadonlyMap<string, Package>;

function packageOf(entries: readonly CatalogEntry[]): Package {
  const defaultChannel = entries.find((entry) => entry.schema === 'olm.package')?.defaultChannel;
  const usable = entries
    .filter((entry) => entry.schema === 'olm.bundle')
    .filter(({ version }) => validVersion(version));
  const bundles = new Map(usable.map((bundle) => [bundle.name, bundle]));
  const releasesOf = (edges: readonly Edge[]): Release[] =>
    edges
      .flatMap((edge) => {
        const bundle = bundles.get(edge.name);
        return bundle ? { ...bundle, ...edge } : [];
      })
      .toSorted((a, b) => compareBuild(b.version, a.version));
  const channels = entries
    .filter((entry) => entry.schema === 'olm.channel')
    .toSorted(
      (a, b) => Number(b.name === defaultChannel) - Number(a.name === defaultChannel) || compareText(a.name, b.name),
    );
  return { defaultChannel, channels: new Map(channels.map((it) => [it.name, releasesOf(it.entries)])) };
}

export function catalogOf(entries: readonly CatalogEntry[]): Catalog {
  const packages = [...groupBy(entries, (entry) => entry.package)].toSorted(([a], [b]) => compareText(a, b));
  return new Map(packages.map(([name, own]) => [name, packageOf(own)]));
}

export const releasesOf = (found: Package | undefined): Release[] => [...(found?.channels.values() ?? [])].flat();
