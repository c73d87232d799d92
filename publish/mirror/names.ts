/** Where each image goes in a mirror. */
import { refuse } from '../../core/every.ts';
import type { ImageMirror } from '../../core/generated/installation.ts';
import type { JsonObject } from '../../core/json/json.ts';
import {
  canonicalHost,
  canonicalName,
  hostOf,
  isRepository,
  splitImage,
  withoutScheme,
} from '../../core/kube/image.ts';
import { mirrored } from '../../core/kube/mirrors.ts';
import { groupBy, unique } from '../../core/lists.ts';
import { InputError } from '../../core/problems.ts';
import { tagFor } from '../../oci/content.ts';

export function prefixIn(to: string): string {
  const prefix = withoutScheme(to).replace(/\/+$/, '');
  const [registry = '', ...path] = prefix.split('/');
  if (hostOf(`${registry}/a`) === registry && isRepository({ registry, repository: [...path, 'a'].join('/') }))
    return prefix;
  const remedy = 'Write it as registry.example.com/product, in lower case and with no scheme or tag.';
  throw new InputError({ message: '--to is not a registry with an optional path', remedy });
}

/** Each registry gets a folder, so that two of them can have a repository of one name. A host has no underscore. */
export function mirrorsFor(images: readonly string[], prefix: string): ImageMirror[] {
  const folderOf = (host: string): string =>
    canonicalHost(host)
      .replace(/^\[:*|\]/g, '')
      .replace(/:+/g, '_');
  const hosts = unique(images.map(hostOf)).toSorted();
  const clashes = [...groupBy(unique(hosts.map(canonicalHost)), folderOf).values()].filter(({ length }) => length > 1);
  refuse(clashes.map((same) => ({ message: `${same.join(' and ')} would share a folder`, remedy: 'Use host names.' })));
  return hosts.map((source) => ({ source, mirror: `${prefix}/${folderOf(source)}` }));
}

/** The name under which the controller will ask for it, by the very rule that the controller uses. */
export const repositoryIn = (mirrors: readonly ImageMirror[], image: string): string =>
  splitImage(mirrored(image, mirrors)).name;

/**
 * A tag goes to the image that is pulled by it, and else to the first that has it beside a digest. The others get one
 * all the same, since some registries delete what has none.
 */
export function tagsFor(images: readonly string[], repositoryOf: (image: string) => string): Map<string, string> {
  const taken = new Set<string>();
  const byTagFirst = images.toSorted((a, b) => Number(a.includes('@')) - Number(b.includes('@')));
  return new Map(
    byTagFirst.map((image) => {
      const { digest, tag = digest === undefined ? 'latest' : undefined } = splitImage(image);
      const isFree = tag !== undefined && (digest === undefined || !taken.has(`${repositoryOf(image)}:${tag}`));
      taken.add(`${repositoryOf(image)}:${tag}`);
      return [image, isFree ? tag : `${tagFor(digest ?? '')}.bindata`];
    }),
  );
}

/** For a cluster whose nodes do the rewriting. They name each repository, since other images of a registry are not there. */
export function mirrorSets(name: string, images: readonly string[], mirrors: readonly ImageMirror[]): JsonObject[] {
  const setOf = (by: 'Digest' | 'Tag', own: readonly string[]): JsonObject[] => {
    const entries = new Map(own.map((image) => [canonicalName(image), repositoryIn(mirrors, image)]));
    const spec = { [`image${by}Mirrors`]: [...entries].map(([source, mirror]) => ({ source, mirrors: [mirror] })) };
    const kind = { apiVersion: 'config.openshift.io/v1', kind: `Image${by}MirrorSet` };
    return own.length > 0 ? [{ ...kind, metadata: { name }, spec }] : [];
  };
  // A tag resolves to a digest, by which the image is pulled again later.
  return [
    ...setOf('Digest', images),
    ...setOf(
      'Tag',
      images.filter((image) => !image.includes('@')),
    ),
  ];
}
