import type { ImageMirror } from '../generated/installation.ts';
import { withoutScheme, withRegistry } from './image.ts';

const trimmed = (prefix: string): string => prefix.replace(/\/+$/, '');

/** What follows the prefix in the image's name, if it begins with that. */
function restAfter(prefix: string, image: string): string | undefined {
  // After a bare host a colon starts a port, which makes it another registry.
  const boundary = prefix.includes('/') ? /^([/:@]|$)/ : /^\//;
  return [image, withRegistry(image)]
    .flatMap((name) => (name.startsWith(prefix) ? name.slice(prefix.length) : []))
    .find((rest) => boundary.test(rest));
}

/** The longest source that matches counts. */
export function mirrored(image: string, mirrors: readonly ImageMirror[]): string {
  const pairs = mirrors.map(({ source, mirror }) => ({ source: trimmed(source), mirror: trimmed(mirror) }));
  for (const { source, mirror } of pairs.toSorted((a, b) => b.source.length - a.source.length)) {
    const rest = restAfter(source, image);
    if (rest !== undefined) return mirror + rest;
  }
  const bare = withoutScheme(image);
  return bare === image ? image : image.slice(0, image.length - bare.length) + mirrored(bare, mirrors);
}

/** Whether the image is pulled from a mirror, by being rewritten or by naming one itself. */
export function isOnMirror(image: string, mirrors: readonly ImageMirror[]): boolean {
  const isThere = ({ mirror }: ImageMirror): boolean => restAfter(trimmed(mirror), withoutScheme(image)) !== undefined;
  return mirrored(image, mirrors) !== image || mirrors.some(isThere);
}
