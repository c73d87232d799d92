import type { Source } from '../core/generated/config.ts';

/** `path` comes last, since beside another key it names a place inside that source. */
const KINDS = ['image', 'git', 'url', 'chart', 'catalog', 'path'] as const;
export type SourceKind = (typeof KINDS)[number];

export function namedKindOf(source: Readonly<Partial<Record<string, unknown>>>): SourceKind | undefined {
  return KINDS.find((kind) => (source[kind] ?? null) !== null);
}

export const kindOf = (source: Source): SourceKind => namedKindOf({ ...source }) ?? 'path';

/** The file or folder on this machine, unless the source is remote. */
export function localPathOf(source: Source): string | undefined {
  if (kindOf(source) === 'path') return source.path;
  return source.repository === undefined && !source.chart?.startsWith('oci://') ? source.chart : undefined;
}

/** As in an image reference, a first part with a dot or a colon is a registry. */
export function isCatalogImage(catalog: string): boolean {
  return /^(localhost|[^./][^/]*[.:][^/]+)\//.test(catalog);
}
