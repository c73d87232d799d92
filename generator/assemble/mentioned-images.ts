import { hostOf, parseReference, splitImage, withRegistry } from '../../core/kube/image.ts';
import { mapMentions, type Mention } from '../../core/kube/image-mentions.ts';
import { imagesOf } from '../../core/kube/pods.ts';
import { summarize, unique } from '../../core/lists.ts';
import type { Problem } from '../../core/problems.ts';
import { describeObject, type Manifest } from '../model/manifest.ts';

const SAYS_IMAGE = /(images?|img)([-_.]?(ur[il]|name|ref(erence)?|default))*$/i;
const SPEAKS_OF_IMAGES = /^(?!.*(secret|label|annotation|selector|policy)).*(image|img)/i;
/** The public registries, and what people call their own. */
const REGISTRY = /(^|[.-])(registry|quay|harbor|docker|dkr|ecr|cr|gcr|ghcr|icr|mcr|nvcr|azurecr|ocir|pkg\.dev)([.-]|$)/;
const TAINT_EFFECT = /^(NoSchedule|PreferNoSchedule|NoExecute)$/;
const RELEASE = /^(v?\d+\.\d|latest$)/;

type Settings = { readonly name: string } & Readonly<Record<'extraImages' | 'notImages', readonly string[]>>;
type Verdict = 'image' | 'perhaps' | 'no';

/** `host:port` and `key:value` have the form of an image too, so without a slash only the label can tell. */
function ofShortName(name: string, tag: string, label: string): Verdict {
  if (name.includes('.')) return 'no';
  if (SAYS_IMAGE.test(label)) return RELEASE.test(tag) ? 'image' : 'perhaps';
  return SPEAKS_OF_IMAGES.test(label) && RELEASE.test(tag) ? 'perhaps' : 'no';
}

/** A label or a resource with a value has this form too, so it takes a sure sign or two weak ones. */
function ofLongName({ word, label, outer = '' }: Mention, tag: string, hosts: ReadonlySet<string>): Verdict {
  const host = hostOf(word);
  const hasHost = withRegistry(word) === word;
  const isRegistry = hasHost && (hosts.has(host) || REGISTRY.test(host) || /:\d+$/.test(host));
  if (isRegistry || SAYS_IMAGE.test(label)) return 'image';
  const [byForm, byPlace] = [hasHost || RELEASE.test(tag), [label, outer].some((it) => SPEAKS_OF_IMAGES.test(it))];
  if (byForm && byPlace) return 'image';
  return byForm || byPlace ? 'perhaps' : 'no';
}

/** `hosts` are the registries of the operator's containers. */
function verdictOn(mention: Mention, hosts: ReadonlySet<string>): Verdict {
  const { word, label } = mention;
  if (word.includes('//') || !parseReference(word)) return 'no';
  const { name, tag, digest } = splitImage(word);
  if (digest !== undefined) return 'image';
  if (tag === undefined) return SAYS_IMAGE.test(label) ? 'perhaps' : 'no';
  if (TAINT_EFFECT.test(tag)) return 'no';
  return name.includes('/') ? ofLongName(mention, tag, hosts) : ofShortName(name, tag, label);
}

/** The images that an operator names outside its containers' `image`. What only looks like one gets a warning. */
export function mentionedImages(
  manifests: readonly Manifest[],
  { name, extraImages, notImages }: Settings,
): { readonly images: string[]; readonly warnings: Problem[] } {
  const known = [...manifests.flatMap(({ object }) => imagesOf(object)), ...extraImages];
  const hosts = new Set(known.map(hostOf));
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
