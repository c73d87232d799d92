import type { CatalogRequirement } from '../../core/generated/index.ts';
import { groupBy } from '../../core/lists.ts';
import { isInRange } from '../../core/ranges.ts';
import type { Catalog, Release } from './catalog.ts';
import { newestIn, pick, type Wanted } from './pick.ts';

/** `depth` is the length of the longest chain of packages that need this one. */
export type Needed = { readonly wanted: Wanted; readonly depth: number };

/** The source of a package that meets these requirements, and says no more than it has to. */
function meeting(name: string, requirements: readonly CatalogRequirement[], catalog: Catalog): Wanted | undefined {
  const fits = ({ version, provides }: Release): boolean =>
    requirements.every(({ api, range }) => (api ? provides.includes(api) : !range || isInRange(version, range)));
  const { channels = [], defaultChannel } = catalog.get(name) ?? {};
  const [channel, releases = []] = [...channels].find(([, all]) => all.some(fits)) ?? [];
  if (channel === undefined) return undefined;
  const [release, range] = [releases.find(fits), requirements.find((it) => it.range)?.range];
  const version = newestIn(releases, range) === release ? range : release?.version;
  return { package: name, channel: channel === defaultChannel ? undefined : channel, version };
}

/** On the command line nobody can name a channel, so the range chooses it. */
function withChannel(wanted: Wanted, catalog: Catalog): Wanted {
  const channel = wanted.version && meeting(wanted.package ?? '', [{ range: wanted.version }], catalog)?.channel;
  return channel ? { ...wanted, channel } : wanted;
}

/** These packages, and after them all that they need and the catalog has. */
export function withDependencies(asked: readonly Wanted[], catalog: Catalog): Needed[] {
  const chosen = new Map(asked.map((wanted) => [wanted.package ?? '', withChannel(wanted, catalog)]));
  const users = new Map<string, string[]>();
  // A Map's loop also reaches the entries that are added on the way.
  for (const [name, wanted] of chosen) {
    const { requires } = pick(catalog, wanted, () => ({})).lock;
    for (const [needed = '', requirements] of groupBy(requires, (required) => required.package)) {
      const source = chosen.get(needed) ?? meeting(needed, requirements, catalog);
      if (source) chosen.set(needed, source);
      users.set(needed, [...(users.get(needed) ?? []), name]);
    }
  }
  // Packages that need each other get the same depth, and so start together.
  const depthOf = (name: string, below: readonly string[] = []): number => {
    const above = (users.get(name) ?? []).filter((user) => user !== name && !below.includes(user));
    return Math.max(0, ...above.map((user) => 1 + depthOf(user, [...below, name])));
  };
  return [...chosen].map(([name, wanted]) => ({ wanted, depth: depthOf(name) }));
}
