export const DOCKER_HUB = 'docker.io';

export type Repository = { readonly registry: string; readonly repository: string };
type Version = { readonly tag?: string; readonly digest?: string };
export type Reference = Repository & Version;

/** The digest of each image that has only a tag: an operator's `pinnedImages` in the index. */
export type ImagePins = Record<string, string>;

const MAX_LENGTH = 1024;
const HOST = /^(?:[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?|\[[0-9a-f:]+\])(?::\d{1,5})?$/i;
const PATH_COMPONENT = /^[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*$/;
const TAG = /^\w[\w.-]{0,127}$/;

export const isDigest = (text: string): boolean => /^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$/.test(text);

export function isRepository({ registry, repository }: Repository): boolean {
  const isHost = HOST.test(registry) && URL.canParse(`https://${registry}`);
  return isHost && repository.split('/').every((part) => PATH_COMPONENT.test(part));
}

/** Docker Hub goes by three names. */
export function canonicalHost(host: string): string {
  return host.toLowerCase().replace(/^(index|registry-1)\.docker\.io$/, DOCKER_HUB);
}

/** Cuts `name[:tag][@digest]` into its parts without checking them, so that a name may hold a variable. */
export function splitImage(image: string): Version & { readonly name: string } {
  const at = image.indexOf('@');
  const [tagged, digest] = at === -1 ? [image] : [image.slice(0, at), image.slice(at + 1)];
  const colon = tagged.lastIndexOf(':');
  if (colon <= tagged.lastIndexOf('/')) return { name: tagged, digest };
  return { name: tagged.slice(0, colon), tag: tagged.slice(colon + 1), digest };
}

export const hasTagOrDigest = (image: string): boolean => splitImage(image).name !== image;

/** The image with its registry spelled out, as a container runtime reads it. */
export function withRegistry(image: string): string {
  const [first = '', ...rest] = image.split('/');
  if (rest.length === 0) return `${DOCKER_HUB}/library/${image}`;
  return /[.:]|^localhost$/.test(first) ? image : `${DOCKER_HUB}/${image}`;
}

export const hostOf = (image: string): string => withRegistry(image).split('/')[0] ?? '';

/** Some programs want `docker://` or `oci://` before an image. */
export const withoutScheme = (image: string): string => image.replace(/^(docker|oci):\/\//, '');

/** Reads `[host/]repository[:tag][@digest]` as Docker does, with or without `docker://` or `oci://` before it. */
export function parseReference(text: string): Reference | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const { name, tag, digest } = splitImage(withoutScheme(text));
  const [host = '', ...path] = withRegistry(name).split('/');
  const registry = canonicalHost(host);
  const repository = (registry === DOCKER_HUB && path.length === 1 ? ['library', ...path] : path).join('/');
  const hasValidVersion = (tag === undefined || TAG.test(tag)) && (digest === undefined || isDigest(digest));
  return hasValidVersion && isRepository({ registry, repository }) ? { registry, repository, tag, digest } : undefined;
}

/** The one name of an image's repository, however that is spelled. */
export function canonicalName(image: string): string {
  const reference = parseReference(image);
  return reference ? `${reference.registry}/${reference.repository}` : splitImage(image).name;
}

/** A tag cannot hold the "+" of a semantic version, so it is written as "_", as Helm does. */
export const versionToTag = (version: string): string => version.replaceAll('+', '_');
export const tagToVersion = (tag: string): string => tag.replaceAll('_', '+');

/** The tag stays, for the people who read the payload. */
export function pinnedImage(image: string, pins: ImagePins): string {
  return Object.hasOwn(pins, image) ? `${image}@${pins[image]}` : image;
}
