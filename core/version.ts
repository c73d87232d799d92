import manifest from '../package.json' with { type: 'json' };

export const PROGRAM_VERSION: string = manifest.version;

/** Changes whenever the generator's code does. The build fills it in; unbundled code has none and must not cache. */
// oxlint-disable-next-line no-restricted-globals -- The bundler replaces the expression with a constant.
export const BUILD_ID: string | undefined = process.env.BINDATA_BUILD_ID;
