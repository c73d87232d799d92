/** Works out how the made-up values of a chart's Secrets can be made again, with the same ties between them. */
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { unique } from '../../core/lists.ts';
import { idsIn, placeOfValue, withIngredients } from '../../core/payload/recipe.ts';
import type { CertificateMaker, KeyMaker, Maker, Part, Recipe } from '../../core/payload/recipe.ts';
import type { Piece, RandomPart } from './random-parts.ts';

/** A Secret's keys that differ between renderings. */
export type SampledSecret = { readonly name: string; readonly keys: ReadonlyMap<string, readonly Piece[]> };

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\n?/;
const RSA: KeyMaker = { make: 'key', algorithm: 'rsa', bits: 2048 };

const textOf = ({ samples }: RandomPart): string => samples[0] ?? '';
const isKey = (part: RandomPart): boolean => !part.maker && textOf(part).includes('PRIVATE KEY-----');
const isCertificate = (part: RandomPart): boolean => !part.maker && CERTIFICATE.test(textOf(part));
const read = (part: RandomPart): X509Certificate => new X509Certificate(textOf(part));
const isSame = (a: RandomPart, b: RandomPart): boolean =>
  a.samples.every((sample, run) => sample.trim() === b.samples[run]?.trim());

export const isMakeable = (part: RandomPart): boolean => part.maker !== undefined || isKey(part) || isCertificate(part);

export const partsOf = ({ keys }: SampledSecret): RandomPart[] =>
  [...keys.values()].flat().filter((piece) => typeof piece !== 'string');

const signs = (ca: RandomPart, leaf: RandomPart): boolean =>
  isCertificate(ca) && isCertificate(leaf) && !isSame(ca, leaf) && read(leaf).verify(read(ca).publicKey);

const keyAmong = (parts: readonly RandomPart[], certificate: RandomPart): RandomPart | undefined =>
  parts.find((part) => isKey(part) && read(certificate).checkPrivateKey(createPrivateKey(textOf(part))));

const involves = (secret: SampledSecret, ca: RandomPart): boolean =>
  partsOf(secret).some((part) => isSame(part, ca) || signs(ca, part));

/** The key that has exactly this value. */
export function placeOf(
  secrets: readonly SampledSecret[],
  value: RandomPart,
): { name: string; key: string } | undefined {
  const isIt = ([only, ...rest]: readonly Piece[]): boolean =>
    typeof only === 'object' && rest.length === 0 && isSame(only, value);
  return secrets.flatMap(({ name, keys }) =>
    [...keys].flatMap(([key, pieces]) => (isIt(pieces) ? { name, key } : [])),
  )[0];
}

/** A chart may put a CA only into a caBundle. It then has to be kept somewhere, and goes beside what it has signed. */
export function withCaKept(secrets: readonly SampledSecret[], ca: RandomPart): readonly SampledSecret[] {
  if (!isCertificate(ca) || placeOf(secrets, ca)) return secrets;
  const holder = secrets.find((secret) => involves(secret, ca));
  return secrets.map((it) => (it === holder ? { ...it, keys: new Map([...it.keys, ['bindata-ca.crt', [ca]]]) } : it));
}

const commonNameIn = (name: string | undefined): string =>
  /^CN=(.*)$/m.exec(name ?? '')?.[1]?.replace(/\\(.)/g, '$1') ?? '';

function keyMaker(part: RandomPart): KeyMaker {
  const { asymmetricKeyType: type, asymmetricKeyDetails: details } = createPrivateKey(textOf(part));
  if (type === 'ed25519') return { make: 'key', algorithm: type };
  return type === 'ec'
    ? { make: 'key', algorithm: type, curve: details?.namedCurve }
    : { ...RSA, bits: details?.modulusLength };
}

function subjectOf(certificate: X509Certificate): Omit<CertificateMaker, 'key'> {
  const names = certificate.subjectAltName?.split(', ') ?? [];
  const after = (prefix: string): string[] =>
    names.flatMap((it) => (it.startsWith(prefix) ? it.slice(prefix.length) : []));
  return {
    make: 'certificate',
    commonName: commonNameIn(certificate.subject),
    dnsNames: after('DNS:'),
    addresses: after('IP Address:'),
    isCa: certificate.ca,
  };
}

type Named = RandomPart & { readonly id: string };

/** A key or CA that the chart has thrown away gets an id beside the certificate, and is thrown away again. */
function makersFor(part: Named, all: readonly Named[]): [string, Maker][] {
  if (part.maker) return [[part.id, part.maker]];
  if (isKey(part)) return [[part.id, keyMaker(part)]];
  const certificate = read(part);
  const key = all.find((it) => it === keyAmong(all, part))?.id ?? `${part.id}#key`;
  const issuer = all.find((it) => signs(it, part))?.id;
  const own: [string, Maker][] = key.endsWith('#key') ? [[key, RSA]] : [];
  if (issuer || certificate.verify(certificate.publicKey))
    return [...own, [part.id, { ...subjectOf(certificate), key, issuer }]];
  const ca = `${part.id}#ca`;
  return [
    ...own,
    [part.id, { ...subjectOf(certificate), key, issuer: ca }],
    [
      ca,
      {
        make: 'certificate',
        commonName: commonNameIn(certificate.issuer),
        dnsNames: [],
        addresses: [],
        isCa: true,
        key: `${ca}#key`,
      },
    ],
    [`${ca}#key`, RSA],
  ];
}

/** Each value once, named after the first place that has it. A key that holds nothing else goes before one that does. */
function named(secrets: readonly SampledSecret[]): Named[] {
  const all = secrets.flatMap(({ name, keys }) =>
    [...keys]
      .toSorted(([, a], [, b]) => a.length - b.length)
      .flatMap(([key, pieces]) =>
        pieces
          .filter((piece) => typeof piece !== 'string')
          .map((part, n) => ({ ...part, id: `${name}/${key}${pieces.length > 1 ? `#${n + 1}` : ''}` })),
      ),
  );
  return all.filter((part) => all.find((other) => isSame(other, part)) === part);
}

/**
 * By the name of each Secret. Secrets are made one at a time, so a CA that serves several has to keep its private key.
 * If the chart keeps none, the result has one more Secret, `caName`, which no workload reads.
 */
export function recipesFor(sampled: readonly SampledSecret[], caName: string): Map<string, Recipe> {
  const parts = sampled.flatMap(partsOf);
  const cas = named(sampled).filter((ca) => parts.some((leaf) => signs(ca, leaf)));
  const shared = cas.filter((ca) => !keyAmong(parts, ca) && sampled.filter((it) => involves(it, ca)).length > 1);
  const holder = { name: caName, keys: new Map(shared.map((ca, n) => [`ca-${n + 1}.crt`, [ca]])) };
  const hasCaKey = (secret: SampledSecret): number => Number(cas.some((ca) => keyAmong(partsOf(secret), ca)));
  const secrets = [...(shared.length > 0 ? [holder] : []), ...sampled.toSorted((a, b) => hasCaKey(b) - hasCaKey(a))];

  const all = named(secrets);
  const keptKey = (id: string): string => (placeOfValue(id).name === caName ? id.replace(/\.crt#key$/, '.key') : id);
  const values = Object.fromEntries(
    all
      .flatMap((part) => makersFor(part, all))
      .map(([id, maker]) => [
        keptKey(id),
        maker.make === 'certificate' ? { ...maker, key: keptKey(maker.key) } : maker,
      ]),
  );
  const partFor = (piece: Piece): Part =>
    typeof piece === 'string' ? piece : { value: all.find((part) => isSame(part, piece))?.id ?? '' };
  const caKeys = shared.map((_ca, n): [string, Part[]] => [
    `ca-${n + 1}.key`,
    [{ value: `${caName}/ca-${n + 1}.key` }],
  ]);
  return new Map(
    secrets.map((secret) => {
      const own = [...secret.keys].map(([key, pieces]): [string, Part[]] => [key, pieces.map(partFor)]);
      const keys = Object.fromEntries(secret === holder ? [...own, ...caKeys] : own);
      const ids = withIngredients(unique(idsIn(Object.values(keys).flat())), values);
      return [
        secret.name,
        { keys, values: Object.fromEntries(Object.entries(values).filter(([id]) => ids.includes(id))) },
      ];
    }),
  );
}
