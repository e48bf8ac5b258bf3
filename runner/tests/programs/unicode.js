// watch: größe
function 挨拶(名前) {
  const größe = "😀é".length;
  const 𠮷 = `こんにちは
${名前}`.length;
  /* ☃ */ const text = "☃" + größe + 𠮷;
  return text;
}
debugger;
挨拶("世界");
挨拶("🌍");
