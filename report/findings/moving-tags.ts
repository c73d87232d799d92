import type { MovingTag } from '../../core/generated/report.ts';
import { parseReference } from '../../core/kube/image.ts';
import { unique } from '../../core/lists.ts';
import type { Snapshot } from '../input/snapshot.ts';
import { imageUses } from './operators.ts';

/** These move even beside a version, as in `1.4.0-SNAPSHOT`. */
const ALWAYS_MOVING = /^(latest|snapshot|nightly)$/;
const BRANCH_OR_CHANNEL = /^(main|master|trunk|head|dev|devel|develop|edge|canary|next|current|stable|unstable|lts)$/;
/** A commit or a date, which names one build. */
const BUILD = /^(g?(?=.*\d)[0-9a-f]{7,}|\d{6,})$/;

/** No registry tells whether a tag moves, so this goes by the words that projects use for those that do. */
export function isOnMovingTag(image: string): boolean {
  const reference = parseReference(image);
  if (!reference || reference.digest) return false;
  const { tag = 'latest' } = reference;
  const words = tag.toLowerCase().split(/[-_.]/);
  const has = (pattern: RegExp): boolean => words.some((word) => pattern.test(word));
  if (has(BUILD) || /\d{4}[-.]\d\d[-.]\d\d/.test(tag)) return false;
  return has(ALWAYS_MOVING) || (has(BRANCH_OR_CHANNEL) && !/\d\.\d+\.\d/.test(tag));
}

/** The new ones first. */
export function movingTagsIn(head: Snapshot, base: Snapshot | undefined): MovingTag[] {
  const imagesOf = (side: Snapshot): string[] => unique(imageUses(side).map(({ image }) => image));
  const known = new Set(imagesOf(base ?? head));
  return imagesOf(head)
    .filter(isOnMovingTag)
    .toSorted()
    .map((image) => ({ image, new: !known.has(image) }))
    .toSorted((a, b) => Number(b.new) - Number(a.new));
}
