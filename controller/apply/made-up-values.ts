/** Makes the values that a generated Secret's recipe describes. */
import { generateKeyPairSync, randomBytes, randomInt, randomUUID, type KeyObject } from 'node:crypto';
import { ALPHABETS, idsIn, placeOfValue } from '../../core/payload/recipe.ts';
import type { KeyMaker, Maker, Part, Recipe } from '../../core/payload/recipe.ts';
import { FailedError } from '../../core/problems.ts';
import { issueCertificate } from './x509.ts';

/** By id, or for a Secret's data by key. */
export type Values = ReadonlyMap<string, Buffer>;

const PEM = '(-----BEGIN [^-]+-----[^-]+-----END [^-]+-----\\n?)';

function patternOf(part: Part, { values }: Recipe): string {
  if (typeof part === 'string') return part.replace(/[^\w\s]/g, (sign) => (sign < '\x7f' ? `\\${sign}` : sign));
  return ['key', 'certificate'].includes(values[part.value]?.make ?? '') ? PEM : '([^]*?)';
}

/** The made-up values as a Secret holds them. They may have come from Helm or from a person. */
export function valuesIn(recipe: Recipe, data: Values): Values {
  const found = Object.entries(recipe.keys).flatMap(([key, parts]): [string, Buffer][] => {
    const [stored, ids] = [data.get(key), idsIn(parts)];
    if (!stored) return [];
    if (parts.length === 1) return ids.map((id) => [id, stored]);
    const match = new RegExp(`^${parts.map((part) => patternOf(part, recipe)).join('')}$`).exec(stored.toString());
    return match ? ids.map((id, place) => [id, Buffer.from(match[place + 1] ?? '')]) : [];
  });
  // Where copies differ, the first counts, which is the one that the others were made from.
  return new Map(found.toReversed());
}

/** In the encodings that Helm's functions use. */
function privateKey({ algorithm, bits = 2048, curve = 'prime256v1' }: KeyMaker): string {
  const pem = (key: KeyObject, type: 'pkcs1' | 'sec1' | 'pkcs8'): string =>
    key.export({ type, format: 'pem' }).toString();
  if (algorithm === 'rsa') return pem(generateKeyPairSync('rsa', { modulusLength: bits }).privateKey, 'pkcs1');
  if (algorithm === 'ec') return pem(generateKeyPairSync('ec', { namedCurve: curve }).privateKey, 'sec1');
  return pem(generateKeyPairSync('ed25519').privateKey, 'pkcs8');
}

function make(maker: Maker, { values }: Recipe, valueOf: (id: string) => Buffer): Buffer | string {
  switch (maker.make) {
    case 'uuid':
      return randomUUID();
    case 'bytes':
      return randomBytes(maker.length);
    case 'base64':
      return randomBytes(maker.length).toString('base64');
    case 'key':
      return privateKey(maker);
    case 'certificate': {
      const issuer = values[maker.issuer ?? ''];
      const signer = issuer?.make === 'certificate' ? issuer : maker;
      if (maker.issuer) valueOf(maker.issuer);
      return issueCertificate(maker, valueOf(maker.key), { commonName: signer.commonName, key: valueOf(signer.key) });
    }
    default: {
      const alphabet = ALPHABETS[maker.make];
      return Array.from({ length: maker.length }, () => alphabet[randomInt(alphabet.length)]).join('');
    }
  }
}

/** A certificate is of no use beside a key or CA that it does not match, so where one is missing they go together. */
function outdatedIds(recipe: Recipe, missing: readonly string[], known: Values): string[] {
  const pairs = Object.entries(recipe.values).flatMap(([id, maker]) =>
    maker.make === 'certificate' ? { ids: [id, maker.key], isCa: maker.isCa } : [],
  );
  const lacking = idsIn(missing.flatMap((key) => recipe.keys[key] ?? []));
  if (!pairs.some(({ ids }) => ids.some((id) => lacking.includes(id)))) return [];
  return pairs.filter(({ ids, isCa }) => !(isCa && ids.every((id) => known.has(id)))).flatMap(({ ids }) => ids);
}

/** The keys that a Secret lacks. It makes the values that go by its `name`, and the others are among the `copied`. */
export function makeKeys(name: string | undefined, recipe: Recipe, data: Values, copied: Values): Values {
  const isOwn = (id: string): boolean => placeOfValue(id).name === name;
  const known = new Map([...valuesIn(recipe, data), ...[...copied].filter(([id]) => !isOwn(id))]);
  const missing = Object.keys(recipe.keys).filter((key) => !data.has(key));
  const outdated = outdatedIds(recipe, missing, known).filter(isOwn);
  for (const id of outdated) known.delete(id);

  const valueOf = (id: string): Buffer => {
    const maker = isOwn(id) ? recipe.values[id] : undefined;
    const value = known.get(id) ?? (maker && Buffer.from(make(maker, recipe, valueOf)));
    if (!value) throw new FailedError({ message: `it shares the value at ${id}, which that Secret does not hold` });
    known.set(id, value);
    return value;
  };
  const due = Object.entries(recipe.keys).filter(
    ([key, parts]) => missing.includes(key) || idsIn(parts).some((id) => outdated.includes(id)),
  );
  const bytesOf = (part: Part): Buffer => (typeof part === 'string' ? Buffer.from(part) : valueOf(part.value));
  return new Map(due.map(([key, parts]) => [key, Buffer.concat(parts.map(bytesOf))]));
}
