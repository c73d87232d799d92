import { InputError } from '../problems.ts';

function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'utf-16be';
  return 'utf-8';
}

/** Reads a file as people save it: UTF-8 or UTF-16, with or without a BOM, with any line ending. */
export function decodeText(bytes: Uint8Array, file: string): string {
  const encoding = encodingOf(bytes);
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
    // Files that were joined into one still have a BOM each.
    return text.replaceAll('\n\ufeff', '\n');
  } catch {
    const [readable = ''] = new TextDecoder(encoding).decode(bytes).split('\ufffd');
    throw new InputError({
      file,
      line: readable.split('\n').length,
      message: `the text is not valid ${encoding.toUpperCase()}`,
      remedy: 'Save the file as UTF-8.',
    });
  }
}
