import { defineConfig, type Plugin } from 'vitest/config';

const templatesAsText: Plugin = {
  name: 'templates-as-text',
  transform: (source, file) => (file.endsWith('.hbs') ? `export default ${JSON.stringify(source)};` : undefined),
};

const ALL = '{core,io,config,oci,generator,publish,report,controller,cli,scripts,test}/**/*.test.ts';
/** These start no server, and would spend most of their time on loading the same modules again. */
const PURE = '{core,controller,report,generator/assemble,generator/bundle}/**/*.test.ts';

export default defineConfig({
  plugins: [templatesAsText],
  test: {
    projects: [
      { extends: true, test: { name: 'apart', include: [ALL], exclude: [PURE] } },
      { extends: true, test: { name: 'together', include: [PURE], isolate: false } },
    ],
    setupFiles: ['test/support/each-file.ts'],
    // Limits for a test that hangs; nothing is judged by how long it takes.
    testTimeout: 240_000,
    hookTimeout: 240_000,
    expect: { poll: { timeout: 90_000, interval: 100 } },
    tags: [{ name: 'soak', skip: !process.env['BINDATA_SOAK'] }],
    // One more than CI has cores, since tests often wait for a cluster.
    maxWorkers: 3,
    // Most of the time goes to programs in Go, which this makes a quarter faster. The soak's clusters are too large for it.
    env: process.env['BINDATA_SOAK'] ? {} : { GOGC: '400' },
  },
});
