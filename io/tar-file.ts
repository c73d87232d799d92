/** A tar file on disk that may be larger than memory: written as a stream, and read at any place. */
import { closeSync, createReadStream, createWriteStream, fstatSync, openSync, readSync } from 'node:fs';
import { posix } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createTarPacker } from 'modern-tar';
import { InputError } from '../core/problems.ts';

const BLOCK = 512;
export const CHUNK = { highWaterMark: 1024 * 1024 };

export type TarSource = {
  readonly name: string;
  readonly size: number;
  readonly open: () => AsyncIterable<Uint8Array>;
};

export async function writeTar(file: string, entries: readonly TarSource[]): Promise<void> {
  const { readable, controller } = createTarPacker();
  const add = async (): Promise<void> => {
    for (const { name, size, open } of entries) {
      const body = controller.add({ name, size, mode: 0o644, mtime: new Date(0) });
      await pipeline(open(), Writable.fromWeb(body));
    }
    controller.finalize();
  };
  await Promise.all([pipeline(Readable.fromWeb(readable), createWriteStream(file, CHUNK)), add()]);
}

/** Where the content of a file lies in the archive. */
type Extent = { readonly start: number; readonly size: number };

function textIn(header: Buffer, start: number, length: number): string {
  return header.toString('utf8', start, start + length).replace(/\0[^]*/, '');
}

/** GNU tar writes a size of 8 GiB or more in binary. */
function sizeIn(header: Buffer): number {
  return header[124] === 0x80 ? header.readUIntBE(130, 6) : Number.parseInt(textIn(header, 124, 12), 8);
}

/** Reads only the headers. The library would read all the bytes between them too. */
export class TarFile {
  readonly #file: string;
  readonly #extents = new Map<string, Extent>();

  constructor(file: string) {
    this.#file = file;
    const descriptor = openSync(file, 'r');
    try {
      this.#scan(descriptor);
    } finally {
      closeSync(descriptor);
    }
  }

  open(name: string): AsyncIterable<Buffer> | undefined {
    const extent = this.#extents.get(name);
    if (!extent || extent.size === 0) return extent && Readable.from([]);
    return createReadStream(this.#file, { ...CHUNK, start: extent.start, end: extent.start + extent.size - 1 });
  }

  #scan(descriptor: number): void {
    const read = (start: number, size: number): Buffer => {
      const bytes = Buffer.alloc(size);
      readSync(descriptor, bytes, 0, size, start);
      return bytes;
    };
    const end = fstatSync(descriptor).size;
    let extended = '';
    for (let position = 0; ;) {
      const header = read(position, BLOCK);
      if (position + BLOCK <= end && header[0] === 0) return;
      const given = (key: string): string | undefined => new RegExp(`^\\d+ ${key}=(.*)$`, 'm').exec(extended)?.[1];
      const extent = { start: position + BLOCK, size: Number(given('size') ?? sizeIn(header)) };
      if (textIn(header, 257, 5) !== 'ustar' || !(extent.start + extent.size <= end)) throw this.#damaged(position);
      const name = given('path') ?? posix.join(textIn(header, 345, 155), textIn(header, 0, 100));
      this.#extents.set(posix.normalize(name), extent);
      extended = textIn(header, 156, 1) === 'x' ? read(extent.start, Math.min(extent.size, 1e6)).toString() : '';
      position = extent.start + Math.ceil(extent.size / BLOCK) * BLOCK;
    }
  }

  #damaged(position: number): InputError {
    const fault =
      position === 0
        ? { message: 'is not a tar archive', remedy: 'If it is compressed, decompress it first.' }
        : { message: 'is cut off or damaged', remedy: 'Copy it again.' };
    return new InputError({ file: this.#file, ...fault });
  }
}
