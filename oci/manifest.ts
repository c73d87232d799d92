import type { Json } from '../core/json/json.ts';
import { anything, fields, number, text, withDefault, type Viewed } from '../core/json/view.ts';
import { isDigest } from '../core/kube/image.ts';
import { FetchFailure } from '../io/failure.ts';
import { MIB } from '../io/limits.ts';

const MANIFEST_TYPES = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.docker.distribution.manifest.v2+json',
];

export const MANIFEST = { accept: MANIFEST_TYPES.join(', '), maxBytes: 4 * MIB };

export const CORRUPT =
  'The registry, or something on the way, serves damaged content. Try again, or push the image again.';

export type Descriptor = {
  readonly digest: string;
  readonly mediaType: string;
  readonly size: number;
  /** The file name, in an artifact of files. */
  readonly title?: string;
};

export type Image = { readonly config?: Descriptor; readonly layers: readonly Descriptor[] };

/** An index comes down to the one manifest to use. */
export type Manifest = Image | { readonly next: Descriptor };

const manifestView = fields({ schemaVersion: number, manifests: anything, config: anything, layers: anything });
const entryView = fields({
  digest: withDefault(text, ''),
  mediaType: withDefault(text, ''),
  size: withDefault(number, 0),
  platform: fields({ os: text, architecture: text }),
  annotations: fields({ 'org.opencontainers.image.title': text }),
});

type Entry = Viewed<typeof entryView>;

export function jsonIn(bytes: Uint8Array): Json | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(bytes)) as Json;
  } catch {
    return undefined;
  }
}

const NO_MANIFEST = 'the registry sent something that is not a manifest';

const unusable = (why: string): FetchFailure =>
  new FetchFailure(why, 'Check that the reference names an OCI or Docker image, or an OCI artifact.');

/** Takes an index that lists nothing and an image without layers too, since those can be copied. */
export function requireManifest(bytes: Uint8Array): Viewed<typeof manifestView> {
  const manifest = manifestView(jsonIn(bytes));
  const { schemaVersion, manifests, layers } = manifest;
  if (schemaVersion === 1) {
    throw new FetchFailure('it has a Docker schema 1 manifest', 'Push the image again with a current tool.');
  }
  if (schemaVersion === 2 || Array.isArray(manifests ?? layers)) return manifest;
  throw unusable(NO_MANIFEST);
}

export function parseManifest(bytes: Uint8Array): Manifest {
  const { manifests, config, layers } = requireManifest(bytes);
  if (Array.isArray(manifests)) return { next: descriptorOf(choose(manifests.map(entryView))) };
  if (!Array.isArray(layers)) throw unusable(NO_MANIFEST);
  const [described] = [entryView(config)].filter(({ digest }) => isDigest(digest)).map(descriptorOf);
  return { config: described, layers: layers.map(descriptorIn) };
}

/** The choice never depends on this machine, so that every machine writes the same payload. */
function choose(entries: readonly Entry[]): Entry {
  const platformOf = ({ platform }: Entry): string => `${platform.os}/${platform.architecture}`;
  const images = entries.filter((entry) => platformOf(entry) !== 'unknown/unknown');
  const chosen = images.find((entry) => platformOf(entry) === 'linux/amd64') ?? images[0];
  if (chosen === undefined) throw unusable('its index lists no image');
  return chosen;
}

export const descriptorIn = (entry: Json): Descriptor => descriptorOf(entryView(entry));

function descriptorOf({ digest, mediaType, size, annotations }: Entry): Descriptor {
  if (!isDigest(digest)) throw unusable('its manifest has an entry without a SHA-256 or SHA-512 digest');
  return { digest, mediaType, size: Math.max(0, size), title: annotations['org.opencontainers.image.title'] };
}
