import { sha256 } from '../hash.ts';
import { canonicalJson, entriesOf, type Json } from '../json/json.ts';
import { fields, mapping, text, withDefault } from '../json/view.ts';
import type { KubeObject } from './object.ts';

export const secretView = fields({ data: withDefault(mapping, {}), stringData: withDefault(mapping, {}) });

export const dataDigestOf = (secret: Json | undefined): string => sha256(canonicalJson(secretView(secret).data));

/** Empty if the Secret or the key is absent. */
export function secretValue(secret: Json | undefined, key: string): Buffer {
  return Buffer.from(text(secretView(secret).data[key]) ?? '', 'base64');
}

/** The server moves `stringData` into `data`, where its keys would not be ours to repair or remove. */
export function withoutStringData(secret: KubeObject): KubeObject {
  const { data, stringData } = secretView(secret);
  const plain = entriesOf(stringData);
  if (plain.length === 0) return secret;
  const encoded = plain.map(
    ([key, value]) => [key, typeof value === 'string' ? Buffer.from(value).toString('base64') : value] as const,
  );
  return { ...secret, stringData: undefined, data: { ...data, ...Object.fromEntries(encoded) } };
}
