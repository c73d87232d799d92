import { Decompress } from 'fzstd';
import { MIB, tooLarge } from './limits.ts';

const FRAME = 0xfd2fb528;
const RUN_LENGTH_BLOCK = 1;
/** The decoder moves its whole window after every block, so a few bytes could otherwise keep it busy for days. */
const MAX_WINDOW_TRAFFIC = 32 * 1024 * MIB;

type Frame = { readonly end: number; readonly window: number; readonly blocks: number };

const isSkippable = (magic: number): boolean => magic >>> 4 === 0x184d2a5;

export function isZstd(bytes: Buffer): boolean {
  return bytes.length >= 4 && (bytes.readUInt32LE() === FRAME || isSkippable(bytes.readUInt32LE()));
}

export function unzstd(bytes: Buffer, limit: number): Buffer {
  const chunks: Uint8Array[] = [];
  let [size, traffic] = [0, 0];
  const collect = (chunk: Uint8Array): void => {
    size += chunk.length;
    if (size > limit) throw tooLarge();
    chunks.push(chunk);
  };
  for (let start = 0; start < bytes.length;) {
    const { end, window, blocks } = frameAt(bytes, start);
    traffic += window * blocks;
    if (traffic > MAX_WINDOW_TRAFFIC) throw tooLarge();
    if (blocks > 0) new Decompress(collect).push(bytes.subarray(start, end), true);
    start = end;
  }
  return Buffer.concat(chunks);
}

/** Reads only the headers (RFC 8878, 3.1). */
function frameAt(bytes: Buffer, start: number): Frame {
  const magic = bytes.readUInt32LE(start);
  if (isSkippable(magic)) return { end: start + 8 + bytes.readUInt32LE(start + 4), window: 0, blocks: 0 };
  if (magic !== FRAME) throw new Error('not a zstd frame');

  const flags = bytes.readUInt8(start + 4);
  const isSingleSegment = (flags & 0x20) !== 0;
  const sizeAt = start + (isSingleSegment ? 5 : 6) + ([0, 1, 2, 4][flags & 3] ?? 0);
  const sizeLength = flags >> 6 === 0 ? Number(isSingleSegment) : 1 << (flags >> 6);
  const window = isSingleSegment
    ? bytes.readUIntLE(sizeAt, Math.min(sizeLength, 6))
    : 2 ** (10 + (bytes.readUInt8(start + 5) >> 3));

  let [end, blocks, isLast] = [sizeAt + sizeLength, 0, false];
  while (!isLast) {
    const header = bytes.readUIntLE(end, 3);
    end += 3 + (((header >> 1) & 3) === RUN_LENGTH_BLOCK ? 1 : header >> 3);
    blocks += 1;
    isLast = (header & 1) === 1;
  }
  const checksumLength = flags & 4;
  return { end: end + checksumLength, window, blocks };
}
