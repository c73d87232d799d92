import { sha256 } from '../hash.ts';
import { canonicalJson, type Json } from '../json/json.ts';
import { fields, mapping, text, withDefault } from '../json/view.ts';

export const secretView = fields({ data: withDefault(mapping, {}), stringData: withDefault(mapping, {}) });

export const dataDigestOf = (secret: Json | undefined): string => sha256(canonicalJson(secretView(secret).data));

/** Empty if the Secret or the key is absent. */
export function secretValue(secret: Json | undefined, key: string): Buffer {
  return Buffer.from(text(secretView(secret).data[key]) ?? '', 'base64');
}
