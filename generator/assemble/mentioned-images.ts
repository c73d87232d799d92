import { parseReference, splitImage, withRegistry } from '../../core/kube/image.ts';
import { mapMentions, type Mention } from '../../core/kube/image-mentions.ts';
import { imagesOf } from '../../core/kube/pods.ts';
import { summarize, unique } from '../../core/lists.ts';
import type { Problem } from '../../core/problems.ts';
import { describeObject, type Manifest } from '../model/manifest.ts';

const SAYS_IMAGE = /(images?|img)([-_.]?(ur[il]|name|ref(erence)?|default))*$/i;
/** The public registries, and what people call their own. */
const REGISTRY = /(^|[.-])(registry|quay|harbor|docker|dkr|ecr|cr|gcr|ghcr|icr|mcr|nvcr|azurecr|ocir|pkg\.dev)([.-]|$)/;
const RELEASE = /^(v?\d+\.\d|latest$)/;

type Settings = { readonly name: string } & Readonly<Record<'extraImages' | 'notImages', readonly string[]>>;
type Verdict = 'image' | 'perhaps' | 'no';

/** `host:port` and `key:value` have the form of an image too, so without a slash only the label can tell. */
function ofShortName(name: string, tag: string | undefined, saysImage: boolean): Verdict {
  if (!saysImage || tag === undefined || name.includes('.')) return 'no';
  return RELEASE.test(tag) ? 'image' : 'perhaps';
}

function namesRegistry(name: string, hosts: ReadonlySet<string>): boolean {
  const [host = ''] = name.split('/');
  return withRegistry(name) === name && (hosts.has(host) || REGISTRY.test(host));
}

/** `hosts` are the registries of the operator's containers. A taint or a label with a value can look like an image. */
export function verdictOn({ word, label }: Mention, hosts: ReadonlySet<string>): Verdict {
  if (word.includes('//') || !parseReference(word)) return 'no';
  const { name, tag, digest } = splitImage(word);
  const saysImage = SAYS_IMAGE.test(label);
  if (digest !== undefined) return 'image';
  if (!name.includes('/')) return ofShortName(name, tag, saysImage);
  if (tag === undefined) return saysImage ? 'perhaps' : 'no';
  if (saysImage || namesRegistry(name, hosts)) return 'image';
  return RELEASE.test(tag) ? 'perhaps' : 'no';
}

/** The images that an operator names outside its containers' `image`. What only looks like one gets a warning. */
export function mentionedImages(
  manifests: readonly Manifest[],
  { name, extraImages, notImages }: Settings,
): { readonly images: string[]; readonly warnings: Problem[] } {
  const known = [...manifests.flatMap(({ object }) => imagesOf(object)), ...extraImages];
  const hosts = new Set(known.map((image) => withRegistry(image).split('/')[0] ?? ''));
  const found = manifests.flatMap(({ object, origin }) => {
    const verdicts: Record<Verdict, string[]> = { image: [], perhaps: [], no: [] };
    mapMentions(object, (mention) => {
      if (!notImages.includes(mention.word)) verdicts[verdictOn(mention, hosts)].push(mention.word);
      return mention.word;
    });
    return [{ object, origin, ...verdicts }];
  });
  const images = unique(found.flatMap(({ image }) => image));
  const settled = new Set([...known, ...images].flatMap((image) => [image, splitImage(image).name]));
  const warnings = found.flatMap(({ object, origin, perhaps }) => {
    const doubts = unique(perhaps).filter((word) => !settled.has(word));
    const message = `${describeObject(object)} has what may be an image, and is not listed as one: ${summarize(doubts)}`;
    const remedy = `List each under the extraImages of ${name}, with its tag, or under its notImages.`;
    return doubts.length > 0 ? { ...origin, message, remedy } : [];
  });
  return { images, warnings };
}
