import type { Json } from '../json/json.ts';
import { InputError } from '../problems.ts';
import { fields, number } from '../json/view.ts';

const storedView = fields({ formatVersion: number });

/** Refuses stored data from a later release before any of it is interpreted. */
export function refuseNewerFormat(stored: Json, supported: number, file: string): void {
  const found = storedView(stored).formatVersion;
  if (found === undefined || found <= supported) return;
  throw new InputError({
    file,
    message: `format version ${found} is newer than this release of bindata reads (${supported})`,
    remedy: 'Upgrade bindata.',
  });
}
