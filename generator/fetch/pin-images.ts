import type { IndexedOperator } from '../../core/generated/index.ts';
import { compareText } from '../../core/json/json.ts';
import { isDigest, parseReference, splitImage } from '../../core/kube/image.ts';
import { mapLimited, unique } from '../../core/lists.ts';
import { InputError, UnreachableError, type Problem } from '../../core/problems.ts';
import { FetchFailure, unreachable } from '../../io/failure.ts';
import type { FetchContext } from '../../io/context.ts';

const PARALLEL_LOOKUPS = 4;

export type Pins = Pick<IndexedOperator, 'pinnedImages' | 'unpinnedImages'>;

/**
 * Asks the registries for the digest of every image that has none and is not in `locked`. One that is only `mentioned`
 * may never be pulled, and need not exist. It then stays as it is, and the lock says so, so that every run is alike.
 */
export async function pinImages(
  { images, mentioned }: { readonly images: readonly string[]; readonly mentioned: readonly string[] },
  { pinnedImages: locked, unpinnedImages = [] }: Pins,
  context: FetchContext,
  operator: string,
): Promise<Pins> {
  const tagged = unique(images.filter((image) => splitImage(image).digest === undefined)).toSorted(compareText);
  const malformed = tagged.filter((image) => !parseReference(image));
  if (malformed.length > 0) {
    const remedy = 'Correct it with a patch, or set pinImages: false for this operator.';
    const problemOf = (image: string): Problem => ({
      message: `${operator}: cannot pin "${image}": it is not an image reference`,
      remedy,
    });
    throw new InputError(malformed.map(problemOf));
  }

  const problems: Problem[] = [];
  const pins = await mapLimited(tagged, PARALLEL_LOOKUPS, async (image): Promise<[string, string][]> => {
    const held = locked && Object.hasOwn(locked, image) ? locked[image] : undefined;
    if (held !== undefined && isDigest(held)) return [[image, held]];
    if (mentioned.includes(image) && unpinnedImages.includes(image)) return [];
    try {
      context.onProgress(`Pinning ${image}`);
      return [[image, await lookUp(image, context)]];
    } catch (error) {
      if (mentioned.includes(image) && (error instanceof FetchFailure || error instanceof InputError)) return [];
      if (!(error instanceof FetchFailure)) throw error;
      problems.push(...unreachable(`${operator}: cannot pin ${image}`, error).problems);
      return [];
    }
  });
  if (problems.length > 0) throw new UnreachableError(problems.toSorted((a, b) => compareText(a.message, b.message)));
  const [pinned, unpinned] = [pins.flat(), tagged.filter((_image, place) => pins[place]?.length === 0)];
  return {
    pinnedImages: pinned.length > 0 ? Object.fromEntries(pinned) : undefined,
    unpinnedImages: unpinned.length > 0 ? unpinned : undefined,
  };
}

async function lookUp(image: string, context: FetchContext): Promise<string> {
  const { referenceOf, RegistryClient } = await import('../../oci/client.ts');
  const reference = referenceOf(image);
  return new RegistryClient(reference, context).digestOf(reference.tag ?? 'latest');
}
