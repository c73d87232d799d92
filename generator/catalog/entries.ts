/** The little that we keep of a file-based catalog, most of whose bytes are icons, descriptions and manifests. */
import type { CatalogRequirement } from '../../core/generated/index.ts';
import type { Json } from '../../core/json/json.ts';
import { fields, listOf, text, texts, withDefault, type Viewed } from '../../core/json/view.ts';

export type Edge = { name: string; replaces?: string; skips: string[]; skipRange?: string };

export type CatalogPackage = { schema: 'olm.package'; package: string; defaultChannel?: string };
export type CatalogChannel = { schema: 'olm.channel'; package: string; name: string; entries: Edge[] };
export type CatalogBundle = {
  schema: 'olm.bundle';
  package: string;
  name: string;
  image: string;
  version: string;
  /** Its APIs, as `describeApi` gives them. */
  provides: string[];
  requires: CatalogRequirement[];
};

export type CatalogEntry = CatalogPackage | CatalogChannel | CatalogBundle;

const word = withDefault(text, '');
const propertyView = fields({
  type: word,
  value: fields({ packageName: word, versionRange: text, group: word, version: word, kind: word }),
});
const entryView = fields({
  schema: text,
  name: word,
  package: word,
  defaultChannel: text,
  image: word,
  entries: listOf(fields({ name: word, replaces: text, skips: texts, skipRange: text })),
  properties: listOf(propertyView),
});

export function describeApi({ group, version, kind }: Record<'group' | 'version' | 'kind', string>): string {
  return `${kind} (${group}/${version})`;
}

function bundleOf({ package: owner, name, image, properties }: Viewed<typeof entryView>): CatalogBundle {
  const valuesOf = (wanted: string): Viewed<typeof propertyView>['value'][] =>
    properties.flatMap(({ type, value }) => (type === wanted ? value : []));
  const requires = [
    ...valuesOf('olm.package.required').map((it) => ({ package: it.packageName, range: it.versionRange })),
    ...valuesOf('olm.gvk.required').map((it) => ({ api: describeApi(it) })),
  ];
  const [version, provides] = [valuesOf('olm.package')[0]?.version ?? '', valuesOf('olm.gvk').map(describeApi)];
  return { schema: 'olm.bundle', package: owner, name, image, version, provides, requires };
}

/** A catalog may hold documents of any other schema. */
export function entryOf(document: Json): CatalogEntry | undefined {
  const entry = entryView(document);
  const { schema, name, defaultChannel, entries } = entry;
  if (schema === 'olm.package') return { schema, package: name, defaultChannel };
  if (schema === 'olm.bundle') return bundleOf(entry);
  if (schema !== 'olm.channel') return undefined;
  return { schema, package: entry.package, name, entries: entries.map((it) => ({ ...it, skips: [...it.skips] })) };
}
