import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { PayloadIndex } from '../../core/generated/index.ts';
import { splitImage, versionToTag, type Reference } from '../../core/kube/image.ts';
import { LICENSES_FILE } from '../../core/version.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { InputError, type Problem } from '../../core/problems.ts';
import type { FetchContext } from '../../io/context.ts';
import { explained } from '../../io/failure.ts';
import { readIfAble } from '../../io/files.ts';
import { readPayload } from '../../io/payload-folder.ts';
import { locate } from '../../oci/client.ts';
import { blobOf, type Content, type ContentSource } from '../../oci/content.ts';
import { Copier } from '../../oci/copy.ts';
import { RemoteRepository } from '../../oci/repository.ts';
import { Session } from '../../oci/session.ts';
import { requireController } from '../controller.ts';
import { networkFor, referenceIn, type NetworkOptions } from '../network.ts';
import { sbomOf } from '../sbom.ts';
import { pinnedBase, recordPin } from './base-pin.ts';
import { readBase, type BaseImage } from './base.ts';
import { attachSbom, buildImage, type Recipe } from './image.ts';
import { payloadLayer, programLayer, type Layer } from './layers.ts';
import { refuseOtherFolder, writeLayout } from './layout.ts';

export type PublishOptions = NetworkOptions & {
  /** The file of the running program. */
  readonly program: string;
  readonly to?: string;
  readonly base?: string;
  readonly platform?: readonly string[];
  readonly ociLayout?: string;
  readonly created: Date;
};

/** `image` is `REPOSITORY@DIGEST`. */
export type Published = { readonly image: string; readonly warnings: readonly Problem[] };

type Target = Reference & { readonly name: string; readonly tag: string };
type Base = Recipe['base'] & { readonly source: ContentSource; readonly images: readonly BaseImage[] };
/** `source` has all that the two manifests list. */
type Whole = { readonly image: Content; readonly sbom: Content; readonly source: ContentSource };

function targetOf({ to, payload }: PublishOptions, index: PayloadIndex): Target {
  const image = to ?? requireController(index, payload);
  const reference = referenceIn(image, to === undefined ? 'controller.image' : '--to');
  if (reference.digest !== undefined) {
    const remedy = 'Name the repository with --to, and an optional tag.';
    throw new InputError({ message: 'an image cannot be pushed to a digest', remedy });
  }
  return { ...reference, name: splitImage(image).name, tag: reference.tag ?? versionToTag(index.version) };
}

function openBase(name: string, platforms: readonly string[], context: FetchContext): Promise<Base> {
  const reference = referenceIn(name, 'the base');
  return explained(`cannot read the base ${name}`, async () => {
    const { source, manifest } = await locate(reference, context);
    const images = await readBase(source, manifest, platforms);
    return { name: name.replace(/@.*/, ''), digest: manifest.digest, source, images };
  });
}

function onTopOf(base: ContentSource, contents: readonly Content[]): ContentSource {
  const own = new Map(contents.map((content) => [content.digest, content]));
  return {
    manifest: (digest) => Promise.resolve(own.get(digest)),
    referrers: () => Promise.resolve([]),
    blob: (blob) => {
      const content = own.get(blob.digest);
      return content ? blobOf(content) : base.blob(blob);
    },
  };
}

function ownLayers(program: string, payload: Payload): Promise<Layer[]> {
  const licenses = readIfAble(join(dirname(program), LICENSES_FILE))?.toString();
  return Promise.all([programLayer({ code: readFileSync(program), licenses }), payloadLayer(payload)]);
}

/** The base's layers travel while ours are compressed. */
async function push(target: Target, base: Base, building: Promise<Whole>, context: FetchContext): Promise<void> {
  context.onProgress(`Pushing ${target.name}:${target.tag}`);
  const [sink, copier] = [new RemoteRepository(new Session(target, context, 'pull,push')), new Copier()];
  await copier.copyBlobs(
    { source: base.source, sink },
    base.images.flatMap(({ blobs }) => blobs),
  );
  const { source, image, sbom } = await building;
  await copier.copy({ source, sink }, image, target.tag);
  await copier.copy({ source, sink }, sbom);
}

/** Puts the program and the payload on the base, and pushes that or writes it to a folder. */
export async function publish(options: PublishOptions): Promise<Published> {
  const { ociLayout, created, platform = [] } = options;
  const payload = readPayload(options.payload);
  const { index } = payload;
  const [target, context] = [targetOf(options, index), await networkFor(options)];
  if (ociLayout !== undefined) refuseOtherFolder(ociLayout);

  const compressing = ownLayers(options.program, payload);
  const named = options.base ?? pinnedBase(options.payload, index);
  const base = await openBase(named, platform, context);
  const building = compressing.then((layers): Whole => {
    const image = buildImage(base.images, { index, base, layers, created });
    const sbom = attachSbom(sbomOf(index), image.root);
    return { image: image.root, sbom: sbom.root, source: onTopOf(base.source, [...image.contents, ...sbom.contents]) };
  });
  if (ociLayout === undefined || options.to !== undefined)
    await explained(`cannot push ${target.name}`, () => push(target, base, building, context));
  const { image, source } = await building;
  if (ociLayout !== undefined)
    await explained(`cannot read the base ${named}`, () => writeLayout(ociLayout, source, image, target.tag));

  const isFirstUse = options.base === undefined && named === base.name;
  const warnings = isFirstUse ? [recordPin(options.payload, `${named}@${base.digest}`)] : [];
  return { image: `${target.name}@${image.digest}`, warnings };
}
