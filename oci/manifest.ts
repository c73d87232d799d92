import { at, listAt, numberAt, stringAt, type Json } from '../core/json/json.ts';
import { isDigest } from '../core/kube/image.ts';
import { FetchFailure } from '../io/failure.ts';

export const MANIFEST_TYPES = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.docker.distribution.manifest.v2+json',
];

export type Descriptor = {
  readonly digest: string;
  readonly mediaType: string;
  readonly size: number;
  /** The file name, in an artifact of files. */
  readonly title?: string;
};

/** An index comes down to the one manifest to use. */
export type Manifest = { readonly layers: readonly Descriptor[] } | { readonly next: Descriptor };

export function jsonIn(bytes: Uint8Array): Json | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(bytes)) as Json;
  } catch {
    return undefined;
  }
}

const unusable = (why: string): FetchFailure =>
  new FetchFailure(why, 'Check that the reference names an OCI or Docker image, or an OCI artifact.');

export function parseManifest(bytes: Uint8Array): Manifest {
  const manifest = jsonIn(bytes);
  if (numberAt(manifest, 'schemaVersion') === 1) {
    throw new FetchFailure('it has a Docker schema 1 manifest', 'Push the image again with a current tool.');
  }
  if (Array.isArray(at(manifest, 'manifests'))) return { next: descriptorOf(choose(listAt(manifest, 'manifests'))) };
  if (Array.isArray(at(manifest, 'layers'))) return { layers: listAt(manifest, 'layers').map(descriptorOf) };
  throw unusable('the registry sent something that is not a manifest');
}

/** The choice never depends on this machine, so that every machine writes the same payload. */
function choose(entries: readonly Json[]): Json {
  const platformOf = (entry: Json): string =>
    `${stringAt(entry, 'platform', 'os')}/${stringAt(entry, 'platform', 'architecture')}`;
  const images = entries.filter((entry) => platformOf(entry) !== 'unknown/unknown');
  const chosen = images.find((entry) => platformOf(entry) === 'linux/amd64') ?? images[0];
  if (chosen === undefined) throw unusable('its index lists no image');
  return chosen;
}

function descriptorOf(entry: Json): Descriptor {
  const digest = stringAt(entry, 'digest') ?? '';
  if (!isDigest(digest)) throw unusable('its manifest has an entry without a SHA-256 or SHA-512 digest');
  return {
    digest,
    mediaType: stringAt(entry, 'mediaType') ?? '',
    size: Math.max(0, numberAt(entry, 'size') ?? 0),
    title: stringAt(entry, 'annotations', 'org.opencontainers.image.title'),
  };
}
