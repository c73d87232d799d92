/** Helm does not say what it has made up. Several renderings of one value show which parts those are, and their form. */
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { unique } from '../../core/lists.ts';
import type { ALPHABETS, Maker } from '../../core/payload/recipe.ts';

/** One made-up value, as each rendering has it. Keys and certificates have no maker yet, as they refer to each other. */
export type RandomPart = { readonly samples: readonly string[]; readonly maker?: Maker };

export type Piece = string | RandomPart;

const PEM = /(-----BEGIN [A-Z ]+-----[^-]+-----END [A-Z ]+-----\n?)/;
const UUID = /[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}/g;
const PASSWORD_HASH = /\$2[abxy]\$\d\d\$/;

/** A shorter value could be part of any text by chance. */
const TELLING_LENGTH = 6;

const NARROW_ALPHABETS: readonly (readonly [keyof typeof ALPHABETS, RegExp])[] = [
  ['digits', /^\d+$/],
  ['hex', /^[0-9a-f]+$/],
  ['lower', /^[0-9a-z]+$/],
  ['upper', /^[0-9A-Z]+$/],
];

export const differ = (samples: readonly string[]): boolean => unique(samples).length > 1;

/** Letters alone are valid wherever a wider alphabet is, and which wider one it was would show only by chance. */
function makerFor(samples: readonly string[]): Maker {
  const [first = ''] = samples;
  if (samples.every((sample) => sample.match(UUID)?.[0] === sample)) return { make: 'uuid' };
  if (samples.every((sample) => sample.length % 4 === 0 && /^[A-Za-z0-9+/]+={1,2}$/.test(sample))) {
    return { make: 'base64', length: Buffer.from(first, 'base64').length };
  }
  const narrow = NARROW_ALPHABETS.find(([, pattern]) => pattern.test(samples.join('')));
  return { make: narrow?.[0] ?? 'letters', length: first.length };
}

/** Marks with `x` each place that is made up. Samples may agree at a place by chance, so whole words count. */
function maskOf(samples: readonly string[]): string {
  const [first = ''] = samples;
  const varies = (place: number): boolean => samples.some((sample) => sample[place] !== first[place]);
  const marked = first
    .replace(UUID, (uuid) => '0'.repeat(uuid.length))
    .replace(/[^]/g, (sign, place: number) => (varies(place) ? 'x' : /[a-z0-9]/i.test(sign) ? 'w' : sign));
  const words = marked.replace(/[wx]+/g, (word) => (word.includes('x') ? 'x' : ' ').repeat(word.length));
  // Where any sign may be made up, one that stands alone beside such text has most likely agreed by chance too.
  const hasSigns = samples.some((sample) => [...sample.matchAll(/[^\w+/=]/g)].some(({ index }) => varies(index)));
  if (hasSigns) return words.replace(/(?<=^|x)[^x](?=x|$)/g, 'x');
  return words.replace(/x+={1,2}(?![=x])/g, (run) => (run.length % 4 === 0 ? 'x'.repeat(run.length) : run));
}

function piecesOfText(samples: readonly string[]): Piece[] | undefined {
  const [first = ''] = samples;
  if (!differ(samples)) return first === '' ? [] : [first];
  if (samples.some((sample) => sample.length !== first.length || PASSWORD_HASH.test(sample))) return undefined;
  return [...maskOf(samples).matchAll(/x+|[^x]+/g)].map(({ 0: run, index }) => {
    const parts = samples.map((sample) => sample.slice(index, index + run.length));
    return run.startsWith('x') ? { samples: parts, maker: makerFor(parts) } : (parts[0] ?? '');
  });
}

/** Undefined for a value whose form changes, or that has the hash of a password. */
export function piecesOf(values: readonly Buffer[]): Piece[] | undefined {
  if (!values.every((value) => isUtf8(value))) {
    const length = values[0]?.length ?? 0;
    return [{ samples: values.map((value) => value.toString('latin1')), maker: { make: 'bytes', length } }];
  }
  const split = values.map((value) => value.toString().split(PEM));
  if (differ(split.map(({ length }) => `${length}`))) return undefined;
  const pieces = (split[0] ?? []).map((_text, place) => {
    const samples = split.map((texts) => texts[place] ?? '');
    return place % 2 === 1 && differ(samples) ? [{ samples }] : piecesOfText(samples);
  });
  return pieces.includes(undefined) ? undefined : pieces.flatMap((some) => some ?? []);
}

/** Whether the texts hold the value, as it is or in base64. */
export function holdValue(texts: readonly string[], { samples }: RandomPart): boolean {
  const decoded = (text: string): string[] =>
    (text.match(/[A-Za-z0-9+/]{8,}/g) ?? []).map((word) => Buffer.from(word, 'base64').toString('latin1'));
  return samples.every((sample, run) => {
    const text = texts[run] ?? '';
    return sample.length >= TELLING_LENGTH && [text, ...decoded(text)].some((form) => form.includes(sample.trim()));
  });
}

/** Whether one value is worked out from the other. Made up separately, the two would not fit together. */
export function derivesFrom(part: RandomPart, origin: RandomPart): boolean {
  const isDigest = (algorithm: string): boolean =>
    origin.samples.every((sample, run) =>
      createHash(algorithm)
        .update(sample)
        .digest('hex')
        .startsWith(part.samples[run] ?? ''),
    );
  return holdValue(part.samples, origin) || ['sha1', 'sha256', 'sha512'].some(isDigest);
}
