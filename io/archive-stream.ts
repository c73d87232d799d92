/** For archives that are too large to hold. `archive.ts` reads the others. */
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { Decompress } from 'fzstd';
import { createTarDecoder, type ParsedTarEntry } from 'modern-tar';
import { isGzip } from './archive.ts';
import { isZstd } from './zstd.ts';

type Chunks = AsyncIterable<Uint8Array>;

async function* unzstd(chunks: Chunks): Chunks {
  const ready: Uint8Array[] = [];
  const decoder = new Decompress((chunk) => ready.push(chunk));
  for await (const chunk of chunks) {
    decoder.push(chunk);
    yield* ready.splice(0);
  }
  decoder.push(new Uint8Array(), true);
  yield* ready;
}

async function* decompressed(chunks: AsyncIterable<Buffer>): Chunks {
  const rest = chunks[Symbol.asyncIterator]();
  const first = await rest.next();
  if (first.done) return;
  const whole = (async function* () {
    yield first.value;
    yield* { [Symbol.asyncIterator]: () => rest };
  })();
  // An error reaches the reader through the last stream of the pipeline.
  if (isGzip(first.value)) yield* pipeline(whole, createGunzip({ chunkSize: 256 * 1024 }), () => {});
  else yield* isZstd(first.value) ? unzstd(whole) : whole;
}

/** The entries of a tar archive, compressed or not. Each body has to be read or cancelled before the next entry comes. */
export function tarEntries(chunks: AsyncIterable<Buffer>): AsyncIterable<ParsedTarEntry> {
  const bytes = Readable.toWeb(Readable.from(decompressed(chunks), { objectMode: false }));
  return (bytes as ReadableStream<Uint8Array>).pipeThrough(createTarDecoder({ strict: true }));
}
