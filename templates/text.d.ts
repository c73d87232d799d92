/** The build and the test runner both load templates as text. The build compiles those in operator/. */
declare module '*.hbs' {
  const text: string;
  export default text;
}
