import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openPayload, type Payload } from '../core/payload/payload.ts';
import { codeOf, InputError, messageOf } from '../core/problems.ts';

export function readPayload(folder: string): Payload {
  return openPayload(folder, (name) => {
    const file = join(folder, name);
    try {
      return readFileSync(file);
    } catch (error) {
      if (['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '')) return undefined;
      throw new InputError({ file, message: messageOf(error), remedy: 'Make it a readable file.' });
    }
  });
}
