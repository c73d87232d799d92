/** Reads the base image: its platforms, and where each has Node. */
import { buffer } from 'node:stream/consumers';
import type { JsonObject } from '../../core/json/json.ts';
import { fields, listOf, mapping, mappings, text, withDefault } from '../../core/json/view.ts';
import { mapLimited } from '../../core/lists.ts';
import { InputError, suggest } from '../../core/problems.ts';
import { partsOf, readBlob, type Content, type ContentSource } from '../../oci/content.ts';
import { partIn } from '../../oci/copy.ts';
import { jsonIn, type Descriptor } from '../../oci/manifest.ts';
import { findNode } from './node.ts';

/** One platform of the base. */
export type BaseImage = {
  readonly digest: string;
  readonly platform: JsonObject;
  readonly config: JsonObject;
  /** As its manifest lists them. `blobs` are those that a registry holds. */
  readonly layers: readonly JsonObject[];
  readonly blobs: readonly Descriptor[];
  /** The command that starts Node in it. */
  readonly node: string;
};

const platformView = fields({ os: withDefault(text, ''), architecture: withDefault(text, ''), variant: text });
const manifestView = fields({
  manifests: listOf(fields({ digest: withDefault(text, ''), platform: mapping })),
  layers: mappings,
});

function nameOf(platform: JsonObject | undefined): string {
  const { os, architecture, variant } = platformView(platform);
  return [os, architecture, variant].filter(Boolean).join('/');
}

async function imageOf(source: ContentSource, manifest: Content, platform?: JsonObject): Promise<BaseImage> {
  const { layers } = manifestView(jsonIn(manifest.bytes));
  const [described, ...blobs] = partsOf(manifest).blobs;
  const config = mapping(described && jsonIn(await readBlob(source.blob(described), buffer))) ?? {};
  const node = await findNode(
    config,
    blobs.map((blob) => source.blob(blob)),
  );
  return { digest: manifest.digest, platform: platform ?? { ...platformView(config) }, config, layers, blobs, node };
}

/** `linux/arm64` also stands for `linux/arm64/v8`. */
function narrowed<T extends { platform?: JsonObject }>(images: readonly T[], wanted: readonly string[]): T[] {
  const fits = (image: T, name: string): boolean => `${nameOf(image.platform)}/`.startsWith(`${name}/`);
  const lacking = wanted.find((name) => !images.some((image) => fits(image, name)));
  if (lacking !== undefined) {
    const remedy = suggest(
      lacking,
      images.map(({ platform }) => nameOf(platform)),
    );
    throw new InputError({ message: `the base has no platform ${lacking}`, remedy });
  }
  return images.filter((image) => wanted.length === 0 || wanted.some((name) => fits(image, name)));
}

/** An index also lists attestations, and may list Windows, where the controller's Pod cannot run. */
export async function readBase(
  source: ContentSource,
  root: Content,
  platforms: readonly string[],
): Promise<BaseImage[]> {
  const { manifests } = manifestView(jsonIn(root.bytes));
  if (manifests.length === 0) return narrowed([await imageOf(source, root)], platforms);
  const linux = manifests.filter(({ platform }) => platformView(platform).os === 'linux');
  if (linux.length === 0) throw new InputError({ message: 'the base has no image for Linux', remedy: 'Use another.' });
  return mapLimited(narrowed(linux, platforms), 4, async ({ digest, platform }) =>
    imageOf(source, await partIn({ source }, digest), platform),
  );
}
