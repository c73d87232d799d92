import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { PayloadIndex } from '../../core/generated/index.ts';
import { splitImage, versionToTag, type Reference } from '../../core/kube/image.ts';
import { LICENSES_FILE } from '../../core/version.ts';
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
import { attachSbom, buildImage } from './image.ts';
import { payloadLayer, programLayer } from './layers.ts';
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
type Base = { readonly source: ContentSource; readonly digest: string; readonly images: readonly BaseImage[] };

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
    return { source, digest: manifest.digest, images: await readBase(source, manifest, platforms) };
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

/** Puts the program and the payload on the base, and pushes that or writes it to a folder. */
export async function publish(options: PublishOptions): Promise<Published> {
  const { program, ociLayout, created, platform = [], onProgress } = options;
  const payload = readPayload(options.payload);
  const { index } = payload;
  const [target, context] = [targetOf(options, index), await networkFor(options)];
  if (ociLayout !== undefined) refuseOtherFolder(ociLayout);

  const named = options.base ?? pinnedBase(options.payload, index);
  const { source: lower, digest, images } = await openBase(named, platform, context);
  const base = { name: named.replace(/@.*/, ''), digest };
  const licenses = readIfAble(join(dirname(program), LICENSES_FILE))?.toString();
  const layers = [await programLayer({ code: readFileSync(program), licenses }), await payloadLayer(payload)];
  const image = buildImage(images, { index, base, layers, created });
  const sbom = attachSbom(sbomOf(index), image.root);
  const source = onTopOf(lower, [...image.contents, ...sbom.contents]);

  if (ociLayout !== undefined)
    await explained(`cannot read the base ${named}`, () => writeLayout(ociLayout, source, image.root, target.tag));
  if (ociLayout === undefined || options.to !== undefined) {
    onProgress(`Pushing ${target.name}:${target.tag}`);
    const route = { source, sink: new RemoteRepository(new Session(target, context, 'pull,push')) };
    const copier = new Copier();
    await explained(`cannot push ${target.name}`, async () => {
      await copier.copy(route, image.root, target.tag);
      await copier.copy(route, sbom.root);
    });
  }
  const isFirstUse = options.base === undefined && named === base.name;
  const warnings = isFirstUse ? [recordPin(options.payload, `${named}@${digest}`)] : [];
  return { image: `${target.name}@${image.root.digest}`, warnings };
}
