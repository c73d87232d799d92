/** Images stand in more places than a container's `image`: in arguments, variables, ConfigMaps and custom resources. */
import { entriesOf, isObject, type Json, type JsonObject } from '../json/json.ts';
import { jsonOf, text } from '../json/view.ts';
import { hasTagOrDigest } from './image.ts';
import { CONFIG_MAP, isBuiltIn } from './kinds.ts';
import { isKind, type KubeObject } from './object.ts';
import { containerView, mapContainers, mapImages, mapPodSpec } from './pods.ts';

/** A word that has the form of an image. `label` is the flag, variable or key that it is the value of. */
export type Mention = { readonly word: string; readonly label: string };

type Change = (mention: Mention) => string;

/** With what would make it part of a template or pattern, so that such a word is seen whole and passed over. */
const WORD = /(?:[\w.:/@$%*+~\\-]|\$?\{\{?[^{}"\n]{0,80}\}\}?(?=[\w.:/@-])|(?<=[\w.:/@$-])[{(<](?=[\w{. ]))+/g;
const MAY_BE_IMAGE = /^[a-z\d][\w.-]*[:/@][\w.:/@-]*\w$/i;
const KEY_BEFORE = /([a-z][\w.-]*)["']?\s*[=:]\s*["']?$/i;

function inText(content: string, label: string, change: Change): string {
  if (!/[:/]/.test(content)) return content;
  return content.replace(/^(?!\s*#).+$/gm, (line) =>
    line.replace(WORD, (word: string, offset: number) => {
      if (!MAY_BE_IMAGE.test(word)) return word;
      return change({ word, label: KEY_BEFORE.exec(line.slice(Math.max(0, offset - 80), offset))?.[1] ?? label });
    }),
  );
}

function inValue(value: Json, label: string, change: Change): Json {
  if (typeof value === 'string') return inText(value, label, change);
  // In a list of arguments, a flag may stand before its value.
  const flagBefore = (place: number): string | undefined =>
    /^-+([\w.-]+)$/.exec(text((value as Json[])[place - 1]) ?? '')?.[1];
  if (Array.isArray(value)) return value.map((item, place) => inValue(item, flagBefore(place) ?? label, change));
  if (!isObject(value)) return value;
  const labelOf = (key: string): string =>
    (key === 'value' ? text(value['name']) : undefined) ?? (/^(repository|name|ref)$/.test(key) ? label : key);
  return Object.fromEntries(entriesOf(value).map(([key, member]) => [key, inValue(member, labelOf(key), change)]));
}

const within = <T extends JsonObject>(holder: T, keys: readonly string[], change: Change): T =>
  keys.reduce(
    (rest, key) => (holder[key] === undefined ? rest : { ...rest, [key]: inValue(holder[key], key, change) }),
    holder,
  );

function inContainer(container: JsonObject, change: Change): JsonObject {
  const { env } = containerView(container);
  const variables = jsonOf(env).map((variable, place) => {
    const { name = '', value } = env[place] ?? {};
    // mapImages takes the whole of such a value for an image.
    return value && !name.startsWith('RELATED_IMAGE_') ? { ...variable, value: inText(value, name, change) } : variable;
  });
  return { ...within(container, ['command', 'args'], change), ...(env.length > 0 && { env: variables }) };
}

/** The console's samples and tours show images that nothing pulls. */
const isProse = ({ kind }: KubeObject): boolean => /^Console(YAMLSample|QuickStart|Sample)$/.test(kind);

/** Whether an object that runs no Pod of its own may name images. */
export const mayMentionImages = (kind: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean =>
  isKind(kind, CONFIG_MAP) || !isBuiltIn(kind);

export function mapMentions(object: KubeObject, change: Change): KubeObject {
  if (!mayMentionImages(object))
    return mapPodSpec(object, (pod) => mapContainers(pod, (it) => inContainer(it, change)));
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
