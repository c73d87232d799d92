import { mkdirSync } from 'node:fs';
import type { ImageMirror } from '../../core/generated/installation.ts';
import { compareText } from '../../core/json/json.ts';
import { canonicalName, parseReference, withoutScheme } from '../../core/kube/image.ts';
import { grouped, mapLimited, unique } from '../../core/lists.ts';
import { controllerImageOf, type Payload } from '../../core/payload/payload.ts';
import { InputError, UnreachableError, type Problem } from '../../core/problems.ts';
import type { FetchContext } from '../../io/context.ts';
import { FetchFailure, unreachable } from '../../io/failure.ts';
import { statOf, writingTo } from '../../io/files.ts';
import { MIB } from '../../io/limits.ts';
import { readPayload } from '../../io/payload-folder.ts';
import { locate, referenceOf, type Located } from '../../oci/client.ts';
import { Copier, partIn, type Route } from '../../oci/copy.ts';
import { Layout } from '../../oci/layout.ts';
import { RemoteRepository } from '../../oci/repository.ts';
import { Session } from '../../oci/session.ts';
import { networkFor, referenceIn, type NetworkOptions } from '../network.ts';
import { filesOf, openArchive, writeArchive, type Shipment } from './archive.ts';
import { mirrorsFor, prefixIn, repositoryIn, tagsFor } from './names.ts';

const PARALLEL_IMAGES = 6;
const WORTH_A_LINE = 32 * MIB;

export type MirrorOptions = NetworkOptions & {
  /** The controller's image, if it was published under another name than the payload has for it. */
  readonly image?: string;
  readonly fromArchive?: string;
};

/** `controller` is the controller's image in the mirror, with its digest. */
export type Mirrored = {
  readonly name: string;
  readonly images: readonly string[];
  readonly imageMirrors: ImageMirror[];
  readonly controller: string | undefined;
};

/** The images of a payload, and the way to each. */
type Origin = Omit<Shipment, 'digests'> & {
  readonly images: readonly string[];
  readonly open: (image: string) => Promise<Located>;
};

type Destination = {
  readonly repositoryOf: (image: string) => string;
  readonly open: (repository: string) => Omit<Route, 'source'>;
};

function inRegistries({ index }: Payload, { image }: MirrorOptions, context: FetchContext): Origin {
  if (image !== undefined) referenceIn(image, '--image');
  const controller = image ?? controllerImageOf(index);
  const images = [...index.operators.flatMap((operator) => operator.images), ...(controller ? [controller] : [])];
  const open: Origin['open'] = (one) => locate(referenceOf(one), context);
  return { name: index.name, controller, images: unique(images.map(withoutScheme)).toSorted(compareText), open };
}

async function inArchive(file: string): Promise<Origin> {
  const { name, controller, digests, repository } = await openArchive(file);
  const open: Origin['open'] = async (image) => {
    const source = repository(canonicalName(image));
    return { source, manifest: await partIn({ source }, digests.get(image) ?? '') };
  };
  return { name, controller, images: [...digests.keys()], open };
}

/** Gives the digest of each image. One that fails does not stop the others, and fails the run after them. */
async function copyAll(origin: Origin, to: Destination, { onProgress }: FetchContext): Promise<Map<string, string>> {
  const { images, controller } = origin;
  const tags = tagsFor(images, to.repositoryOf);
  const sinks = new Map<string, Omit<Route, 'source'>>();
  const copier = new Copier(({ digest, size }) => {
    if (size >= WORTH_A_LINE) onProgress(`Copying ${grouped(Math.round(size / MIB))} MiB of ${digest.slice(0, 19)}`);
  });
  const problems: Problem[] = [];
  let done = 0;
  const copied = await mapLimited(images, PARALLEL_IMAGES, async (image): Promise<[string, string][]> => {
    try {
      const [{ source, manifest }, repository] = [await origin.open(image), to.repositoryOf(image)];
      const sink = sinks.get(repository) ?? to.open(repository);
      sinks.set(repository, sink);
      await copier.copyWithAttached({ ...sink, source }, manifest, tags.get(image));
      onProgress(`Copied ${(done += 1)} of ${images.length}: ${image}`);
      return [[image, manifest.digest]];
    } catch (error) {
      if (!(error instanceof FetchFailure)) throw error;
      const failure = image === controller ? `cannot copy the controller's image ${image}` : `cannot copy ${image}`;
      problems.push(...unreachable(failure, error).problems);
      return [];
    }
  });
  if (problems.length === 0) return new Map(copied.flat());
  const remedy =
    'Run the command again once that is solved. It goes on where it was. What is no image belongs under notImages.';
  const summary = { message: `${done} of ${images.length} images were copied`, remedy };
  throw new UnreachableError([...problems.toSorted((a, b) => compareText(a.message, b.message)), summary]);
}

export async function mirrorToRegistry(to: string, options: MirrorOptions): Promise<Mirrored> {
  const [prefix, context] = [prefixIn(to), await networkFor(options)];
  const { fromArchive, payload } = options;
  const origin = fromArchive ? await inArchive(fromArchive) : inRegistries(readPayload(payload), options, context);
  const { name, images, controller } = origin;
  const imageMirrors = mirrorsFor(images.filter(parseReference), prefix);
  const repositoryOf = (image: string): string => repositoryIn(imageMirrors, image);
  const open: Destination['open'] = (holder) => ({
    holder,
    sink: new RemoteRepository(new Session(referenceOf(holder), context, 'pull,push')),
  });
  const digests = await copyAll(origin, { repositoryOf, open }, context);
  return {
    name,
    images,
    imageMirrors,
    controller: controller && `${repositoryOf(controller)}@${digests.get(controller)}`,
  };
}

/** The blobs are gathered in a folder beside the file, from which a run that was cut off goes on. */
export async function mirrorToArchive(file: string, options: MirrorOptions): Promise<void> {
  const [payload, context] = [readPayload(options.payload), await networkFor(options)];
  if (statOf(file)?.isDirectory()) throw new InputError({ file, message: 'is a folder', remedy: 'Name a file.' });
  const files = filesOf(payload, options.payload);
  const [origin, layout] = [inRegistries(payload, options, context), new Layout(`${file}.partial`)];
  await writingTo(file, async () => {
    mkdirSync(layout.folder, { recursive: true });
    const open: Destination['open'] = (name) => ({ sink: layout.repository(name) });
    const digests = await copyAll(origin, { repositoryOf: canonicalName, open }, context);
    options.onProgress(`Writing ${file}`);
    await writeArchive(file, layout, { ...origin, digests }, files);
  });
}
