/** How the values of a generated Secret are made. The generator writes this into an annotation, and the engine reads it. */
import { parseJson } from '../json/json.ts';
import { annotationOf, type KubeObject } from '../kube/object.ts';
import { unique } from '../lists.ts';
import { GENERATED } from '../names.ts';

/** From the narrowest to the widest. Each is part of what a chart's function for it could have made. */
export const ALPHABETS = {
  digits: '0123456789',
  hex: '0123456789abcdef',
  lower: 'abcdefghijklmnopqrstuvwxyz',
  upper: 'ABCDEFGHIJKLMNOPQRSTUVWXYZ',
  letters: 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ',
};

export type KeyMaker = {
  readonly make: 'key';
  readonly algorithm: 'rsa' | 'ec' | 'ed25519';
  readonly bits?: number;
  readonly curve?: string;
};

export type CertificateMaker = {
  readonly make: 'certificate';
  readonly commonName: string;
  readonly dnsNames: string[];
  readonly addresses: string[];
  readonly isCa: boolean;
  /** The ids of its private key and, unless it signs itself, of its issuer's certificate. */
  readonly key: string;
  readonly issuer?: string;
};

export type Maker =
  | { readonly make: keyof typeof ALPHABETS | 'bytes' | 'base64'; readonly length: number }
  | { readonly make: 'uuid' }
  | KeyMaker
  | CertificateMaker;

/** Text as it stands, or the id of a made-up value. */
export type Part = string | { readonly value: string };

export type Recipe = {
  readonly keys: Readonly<Record<string, Part[]>>;
  /** By id, which is the place where the value is first made: `SECRET/KEY`, with `#N` if the key holds more. */
  readonly values: Readonly<Record<string, Maker>>;
};

export function recipeOf(secret: KubeObject): Recipe {
  return parseJson(annotationOf(secret, GENERATED) ?? '{"keys":{},"values":{}}') as Recipe;
}

/** Only this Secret makes the value. Others copy it from there, so that all of them agree. */
export function placeOfValue(id: string): { readonly name: string; readonly key: string } {
  const [name = '', key = ''] = id.split(/[/#]/);
  return { name, key };
}

export const idsIn = (parts: readonly Part[]): string[] =>
  parts.flatMap((part) => (typeof part === 'string' ? [] : part.value));

/** These values, and those that they are made from. */
export function withIngredients(ids: readonly string[], values: Recipe['values']): string[] {
  return unique(
    ids.flatMap((id) => {
      const maker = values[id];
      const direct = maker?.make === 'certificate' ? [maker.key, ...(maker.issuer ? [maker.issuer] : [])] : [];
      return [id, ...withIngredients(direct, values)];
    }),
  );
}
