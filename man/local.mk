dist_man_MANS = man/gpushim-cc.1 man/gpushim-info.1

stage.stamp: $(dist_man_MANS)
