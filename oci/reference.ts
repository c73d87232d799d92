import { isDigest } from '../io/digest.ts';
import { FetchFailure } from '../io/failure.ts';

export const DOCKER_HUB = 'docker.io';

export type Repository = { readonly registry: string; readonly repository: string };
export type Reference = Repository & { readonly tag?: string; readonly digest?: string };

const MAX_LENGTH = 1024;
const HOST = /^(?:[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?|\[[0-9a-f:]+\])(?::\d{1,5})?$/i;
const PATH_COMPONENT = /^[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*$/;
const TAG = /^\w[\w.-]{0,127}$/;

export const isTag = (text: string): boolean => TAG.test(text);
export const isHost = (text: string): boolean => HOST.test(text) && URL.canParse(`https://${text}`);
export const isRepositoryPath = (text: string): boolean => text.split('/').every((part) => PATH_COMPONENT.test(part));

/** Docker Hub goes by three names. */
export function canonicalHost(host: string): string {
  return host.toLowerCase().replace(/^(index|registry-1)\.docker\.io$/, DOCKER_HUB);
}

/** Reads `[host/]repository[:tag][@digest]` as Docker does, with or without `docker://` or `oci://` before it. */
export function parseReference(text: string): Reference | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const [tagged = '', digest, ...extra] = text.replace(/^(docker|oci):\/\//, '').split('@');
  const colon = tagged.lastIndexOf(':');
  const hasTag = colon > tagged.lastIndexOf('/');
  const tag = hasTag ? tagged.slice(colon + 1) : undefined;
  const [first = '', ...rest] = (hasTag ? tagged.slice(0, colon) : tagged).split('/');

  const hasHost = rest.length > 0 && (/[.:]/.test(first) || first === 'localhost');
  const registry = hasHost ? canonicalHost(first) : DOCKER_HUB;
  const path = hasHost ? rest : [first, ...rest];
  const repository = (registry === DOCKER_HUB && path.length === 1 ? ['library', ...path] : path).join('/');

  const hasValidPins = (tag === undefined || isTag(tag)) && (digest === undefined || isDigest(digest));
  const isValid = extra.length === 0 && hasValidPins && isHost(registry) && isRepositoryPath(repository);
  return isValid ? { registry, repository, tag, digest } : undefined;
}

export function referenceOf(text: string): Reference {
  const reference = parseReference(text);
  if (!reference) throw new FetchFailure('it is not an image reference', 'Correct it.');
  return reference;
}
