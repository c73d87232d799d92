/** Images stand in more places than a container's `image`: in arguments, variables, ConfigMaps and custom resources. */
import { entriesOf, isObject, type Json, type JsonObject } from '../json/json.ts';
import { jsonOf, mappings, text } from '../json/view.ts';
import { hasTagOrDigest } from './image.ts';
import { CONFIG_MAP, isBuiltIn } from './kinds.ts';
import { isKind, type KubeObject } from './object.ts';
import { containerView, mapContainers, mapImages, mapPodSpec } from './pods.ts';

/** `label` is the flag, variable or key that a text is the value of, and `outer` the one that holds that in turn. */
type Labels = { readonly label: string; readonly outer?: string };

/** A word that has the form of an image. */
export type Mention = Labels & { readonly word: string };

type Change = (mention: Mention) => string;

/** With what would make it part of a template or pattern, so that such a word is seen whole and passed over. */
const WORD = /(?:[\w.:/@$%*+~-]|\\(?!["'])|\$?\{\{?[^{}"\n]{0,80}\}\}?(?=[\w.:/@-])|(?<=[\w.:/@$-])[{(<](?=[\w{. ]))+/g;
const MAY_BE_IMAGE = /^[a-z\d][\w.-]*[:/@][\w.:/@-]*\w$/i;
const KEY_BEFORE = /([a-z][\w.-]*)\\?["']?\s*[=:]\s*\\?["']?$/i;

const under = (labels: Labels, label: string | undefined): Labels =>
  label === undefined ? labels : { label, outer: labels.label };

function inText(content: string, labels: Labels, change: Change): string {
  if (!/[:/]/.test(content)) return content;
  return content.replace(/^(?!\s*#).+$/gm, (line) =>
    line.replace(WORD, (word: string, offset: number) => {
      if (!MAY_BE_IMAGE.test(word)) return word;
      return change({ word, ...under(labels, KEY_BEFORE.exec(line.slice(Math.max(0, offset - 80), offset))?.[1]) });
    }),
  );
}

function inValue(value: Json, labels: Labels, change: Change): Json {
  if (typeof value === 'string') return inText(value, labels, change);
  // In a list of arguments, a flag may stand before its value.
  const flagBefore = (place: number): string | undefined =>
    /^-+([\w.-]+)$/.exec(text((value as Json[])[place - 1]) ?? '')?.[1];
  if (Array.isArray(value)) return value.map((item, place) => inValue(item, under(labels, flagBefore(place)), change));
  if (!isObject(value)) return value;
  const labelOf = (key: string): string | undefined =>
    key === 'value' ? text(value['name']) : /^(repository|name|ref|reference)$/.test(key) ? undefined : key;
  return Object.fromEntries(
    entriesOf(value).map(([key, member]) => [key, inValue(member, under(labels, labelOf(key)), change)]),
  );
}

const within = <T extends JsonObject>(holder: T, keys: readonly string[], change: Change): T =>
  keys.reduce(
    (rest, key) =>
      holder[key] === undefined ? rest : { ...rest, [key]: inValue(holder[key], { label: key }, change) },
    holder,
  );

function inContainer(container: JsonObject, change: Change): JsonObject {
  const { env } = containerView(container);
  const variables = jsonOf(env).map((variable, place) => {
    const { name = '', value } = env[place] ?? {};
    // mapImages takes the whole of such a value for an image.
    return value && !name.startsWith('RELATED_IMAGE_')
      ? { ...variable, value: inText(value, { label: name }, change) }
      : variable;
  });
  return { ...within(container, ['command', 'args'], change), ...(env.length > 0 && { env: variables }) };
}

function inPod(pod: JsonObject, change: Change): JsonObject {
  const volumes = mappings(pod['volumes']).map((volume) => within(volume, ['image'], change));
  return { ...mapContainers(pod, (it) => inContainer(it, change)), ...(volumes.length > 0 && { volumes }) };
}

/** The console's samples and tours show images that nothing pulls. */
const isProse = ({ kind }: KubeObject): boolean => /^Console(YAMLSample|QuickStart|Sample)$/.test(kind);

/** Whether an object that runs no Pod of its own may name images. */
export const mayMentionImages = (kind: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean =>
  isKind(kind, CONFIG_MAP) || !isBuiltIn(kind);

export function mapMentions(object: KubeObject, change: Change): KubeObject {
  if (!mayMentionImages(object)) return mapPodSpec(object, (pod) => inPod(pod, change));
  const content = Object.keys(object).filter((key) => !['apiVersion', 'kind', 'metadata', 'binaryData'].includes(key));
  return isProse(object) ? object : within(object, content, change);
}

/**
 * Rewrites the images of containers, and wherever else one of the `listed` images stands. A name with no tag is left
 * there, since a tag may be added to it later.
 */
export function mapAllImages(
  object: KubeObject,
  listed: readonly string[],
  change: (image: string) => string,
): KubeObject {
  const changeListed: Change = ({ word }) => (listed.includes(word) && hasTagOrDigest(word) ? change(word) : word);
  return mapImages(mapMentions(object, changeListed), change);
}
